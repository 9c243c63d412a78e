/*
 * Shares each thread's one hook between a recorder and the program. A thread without a hook of the
 * program's has the recorder's own. The others have a relay (relays.h), whose events go first to
 * the recorder, and then to the program's hook at the very instructions at which the VM would have
 * called it.
 */
#ifndef LCG_RECORD_HOOK_HOOKS_H
#define LCG_RECORD_HOOK_HOOKS_H

#include "os/objects.h"
#include "record/hook/hook_watch.h"
#include "record/hook/relays.h"
#include "record/hook/shortcuts.h"
#include "vm/line_repeats.h"

enum shared_event {
    SHARED_USUAL,
    SHARED_AFTER_GAP, /* an error has left the program's hook, and calls may have gone unseen */
    SHARED_LAST,      /* the recorder's own hook gets the next, and may miss one line event */
};

/* What a recorder wants of the hook. */
struct hook_user {
    struct hook alone; /* for a thread that the program does not hook */
    /*
     * On the others it gets calls, and a count at least every `period` instructions. It gets
     * returns if that is 1, and else after lcg_hooks_ask_for_returns.
     */
    void (*on_shared)(void *data, lua_State *L, lua_Debug *event, enum shared_event kind);
    void (*after_programs_hook)(void *data, lua_State *L); /* or NULL */
    int period;
    void *data;
    /* Or NULL. Offered a call or return that the program's hook does not want; false declines. */
    bool (*on_fast_event)(void *data, lua_State *L, lua_Debug *event);
    /* Both or neither; see entries.h. The first says whether the caller is the host itself. */
    bool (*on_entry)(void *data);
    void (*on_return_to_host)(void *data);
};

struct saved_hook {
    lua_State *thread;
    struct hook hook;
    int countdown;
};

struct hooks {
    const struct vm *vm;
    struct hook_user user;
    bool in_use;
    atomic_bool program_has_hooks; /* it has been seen to set one, at any time */
    atomic_bool missed_work;       /* a thread has run with a hook that was not ours */
    atomic_bool failed;            /* memory ran out */
    struct table shared_hooks;     /* thread: struct shared_hook. Rows outlive their threads. */
    struct hook_watch watch;
    struct line_repeats line_repeats;
    struct object lua; /* the file that holds Lua itself */
    lua_State *main_thread;
    lua_State *being_set;      /* by debug.sethook */
    lua_State *in_hook_of;     /* the thread whose own hook is running, or has raised an error */
    struct shared_hook *fast;  /* of the thread whose events may go to `on_fast_event`, or NULL */
    struct shortcut *shortcut; /* from that thread to here */
    volatile bool is_showing;  /* debug.gethook is reading a hook */
    struct saved_hook
        shown[2]; /* meanwhile: those of its caller, and of the thread that it reads */
    uint32_t settings_before_showing;
};

/* `hooks` must be all zeroes. May raise an error. */
void lcg_hooks_init(struct hooks *hooks, const struct vm *vm, lua_State *L);
void lcg_hooks_free(struct hooks *hooks, lua_State *L);

/* From the registry. NULL if the state has none, or is closing. Defined in shared_hook.c. */
struct hooks *lcg_hooks_find(lua_State *L);

/* Between these two, threads are hooked as they are taken. L is NULL where Lua may not be used. */
void lcg_hooks_begin(struct hooks *hooks, lua_State *L, struct hook_user user);
void lcg_hooks_end(struct hooks *hooks, lua_State *L);

/* Hooks a thread if it is not hooked yet. False when memory runs out. */
bool lcg_hooks_take(struct hooks *hooks, lua_State *thread);

/* For a signal handler: a thread with a relay reports returns, until its next count event. */
void lcg_hooks_ask_for_returns(const struct hooks *hooks, lua_State *thread);

/* Notes missed work unless a thread that we took is still hooked. Returns whether it is. */
bool lcg_hooks_check(struct hooks *hooks, lua_State *thread);

/* What has gone wrong since lcg_hooks_begin, as bits by enum warning_kind. */
unsigned lcg_hooks_warnings(const struct hooks *hooks);

/* Puts the program's hook back. A thread that is left out does that when it next runs. */
void lcg_hooks_give_back(struct hooks *hooks, lua_State *thread);

/* For an event of a recorder's hook that is not the one in use: removes or replaces it. */
void lcg_hooks_pass_on(lua_State *L, lua_Debug *event);

/* Leads the imports of all code that is loaded by now to relays.h and entries.h. */
void lcg_hooks_intercept(void);

/* Whether the host can set a hook out of our sight. */
bool lcg_hooks_may_miss_changes(const struct hooks *hooks);

/* Whether the program has Lua built in, and a name like those of the stock interpreters. */
bool lcg_hooks_in_interpreter(const struct hooks *hooks);

#endif
