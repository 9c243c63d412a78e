/*
 * What Lua 5.2 and later do after a hook has yielded. The VM marks the frame, fetches the
 * instruction again at the resume, and skips the next event that falls in a marked frame. That is
 * normally the repeated one. But a host that sets its hook again in between restarts the countdown,
 * and then the mark swallows a later count event. A program's hook has to meet the same under a
 * recorder's.
 */
#ifndef LCG_VM_HOOK_YIELDS_H
#define LCG_VM_HOOK_YIELDS_H

#include "vm/compat.h"

/* For one thread. Starts as zeroes. */
struct hook_yields {
    bool is_suspended; /* by its hook, with no event since */
    uintptr_t frame;   /* in which that was */
    int64_t instructions_since_call;
    uintptr_t marked[4]; /* frames that would still have the mark, or zeroes */
};

/* For every event. `instructions` have run since the last one, if this is a count event. */
void lcg_hook_yields_follow(struct hook_yields *yields, lua_State *L, const lua_Debug *event,
                            int instructions);

/* The part of that which a call event needs, unless the thread has just been resumed. */
void lcg_hook_yields_note_call(struct hook_yields *yields, const lua_Debug *event);

void lcg_hook_yields_note_yield(struct hook_yields *yields, const lua_Debug *event);

/* For a hook that has been set again. Returns how many instructions the VM will count twice. */
int lcg_hook_yields_note_setting(struct hook_yields *yields, int mask);

/* For a count event that is due: whether the VM would leave it out. */
bool lcg_hook_yields_skip_count(struct hook_yields *yields, const lua_Debug *event);

/* Early releases of Lua 5.4 announce a call again if its first instruction has yielded. */
bool lcg_hook_yields_repeats_call(const struct hook_yields *yields, const lua_Debug *event);

#endif
