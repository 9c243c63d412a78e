/* Follows the VM's mark through yields, calls and changes of the hook. */
#include "vm/hook_yields.h"

static bool unmark(struct hook_yields *yields, const lua_Debug *event) {
    for (size_t at = 0; at < COUNT_OF(yields->marked); at++) {
        if (yields->marked[at] && yields->marked[at] == (uintptr_t)event->i_ci) {
            yields->marked[at] = 0;
            return true;
        }
    }
    return false;
}

void lcg_hook_yields_follow(struct hook_yields *yields, lua_State *L, const lua_Debug *event,
                            int instructions) {
    yields->is_suspended = yields->is_suspended && lua_status(L) == LUA_YIELD;
    yields->instructions_since_call += instructions;
    if (lcg_is_call_event(event)) {
        lcg_hook_yields_note_call(yields, event);
    }
}

void lcg_hook_yields_note_call(struct hook_yields *yields, const lua_Debug *event) {
    yields->instructions_since_call = 0;
    if (event->event == LUA_HOOKCALL) { /* A new call has the record of one that has ended. */
        unmark(yields, event);
    }
}

void lcg_hook_yields_note_yield(struct hook_yields *yields, const lua_Debug *event) {
    yields->is_suspended = VM_SKIPS_EVENT_AFTER_HOOK_YIELDS;
    yields->frame = (uintptr_t)event->i_ci;
}

int lcg_hook_yields_note_setting(struct hook_yields *yields, int mask) {
    if (!yields->is_suspended) {
        return 0;
    }
    if (!(mask & LUA_MASKLINE)) {
        size_t at = 0;
        for (; at + 1 < COUNT_OF(yields->marked) && yields->marked[at]; at++) {
        }
        yields->marked[at] = yields->frame;
    }
    return 1;
}

bool lcg_hook_yields_skip_count(struct hook_yields *yields, const lua_Debug *event) {
    return unmark(yields, event);
}

bool lcg_hook_yields_repeats_call(const struct hook_yields *yields, const lua_Debug *event) {
    return VM_API >= 504 && yields->is_suspended && lcg_is_call_event(event) &&
           yields->frame == (uintptr_t)event->i_ci &&
           (event->event == LUA_HOOKCALL || yields->instructions_since_call <= 1);
}
