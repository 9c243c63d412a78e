/* Lua has one hook slot. This takes it, keeps its last owner served, and gives it back. */
#ifndef LCG_RECORD_HOOKS_H
#define LCG_RECORD_HOOKS_H

#include "vm/vm.h"

struct hooks {
    const struct vm *vm;
    struct hook ours;
    struct hook chaining;    /* for a thread with a hook of its own */
    lua_Hook known[6];       /* all of ours so far, which coroutines may still have */
    struct hook usual;       /* what the first thread had, and its coroutines would inherit */
    struct table exceptions; /* thread: whether it had another hook, and that hook */
    struct hook displaced;   /* from the running thread */
    int instructions;        /* since its last count event */
};

/* Prepares to put one of these in the place of L's hook. */
void lcg_hooks_begin(struct hooks *hooks, lua_State *L, struct hook ours, struct hook chaining);

/* Makes a hook count as ours. */
void lcg_hooks_recognise(struct hooks *hooks, lua_Hook function);

/* What we set on a thread that has this hook of its own. */
struct hook lcg_hooks_joined(const struct hooks *hooks, struct hook own);

/* Hooks a thread if it is not hooked yet. False when memory runs out. */
bool lcg_hooks_take(struct hooks *hooks, lua_State *thread);

/* Sets `displaced` for a thread that begins to run. */
void lcg_hooks_select(struct hooks *hooks, lua_State *thread);

bool lcg_hooks_are_ours(const struct hooks *hooks, lua_State *thread);

/* Puts back the thread's own hook, unless someone else has replaced ours. */
void lcg_hooks_give_back(struct hooks *hooks, lua_State *thread);

/* Sets a hook and lets the tracer's countdown go on, so that it expects the next event. */
void lcg_hooks_swap(const struct hooks *hooks, lua_State *thread, struct hook hook);

/* Passes an event to the displaced hook, if it asked for it. That may raise an error or yield. */
void lcg_hooks_forward(struct hooks *hooks, lua_State *L, lua_Debug *event);

void lcg_hooks_free(struct hooks *hooks);

#endif
