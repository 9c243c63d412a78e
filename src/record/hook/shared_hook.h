/*
 * The program's hook on a thread that has a relay. The VM's countdown serves the recorder, so we
 * keep the program's: with a count of 100 and a period of 31, count events come after 31, 31, 31
 * and 7 instructions, and the last is passed on.
 */
#ifndef LCG_RECORD_HOOK_SHARED_HOOK_H
#define LCG_RECORD_HOOK_SHARED_HOOK_H

#include <limits.h>

#include "record/hook/hooks.h"
#include "vm/hook_yields.h"

/*
 * What the program's hook has of the thread while it runs. If it raises an error the loan stays,
 * until the next event.
 */
enum loan {
    LOAN_NONE,
    /* Lua 5.1 to 5.5 count the hook's own instructions. A return event follows any error. */
    LOAN_COUNTDOWN,
    /* C code that we cannot intercept reads the mask and the count from the thread itself. */
    LOAN_MASK,
};

/* The program's hook on one thread. It is void unless the thread has this relay. */
struct shared_hook {
    uint32_t relay;
    struct hook own;
    int64_t left; /* instructions until its count event, as of the last catching up */
    int period;   /* the countdown at that time; 0 in a new row */
    enum loan loan;
    struct hook_yields yields;
};

/* The period of a thread whose outermost function has returned, so that a call must come next. */
enum { IDLE_PERIOD = INT_MAX };

static inline bool lcg_hook_counts(struct hook hook) {
    return hook.mask & LUA_MASKCOUNT && hook.count > 0;
}

/* Makes lcg_hooks_find give `hooks`, which may be NULL. May raise an error. */
void lcg_hooks_register(lua_State *L, struct hooks *hooks);

/* NULL when memory runs out. It lasts until the next call. */
struct shared_hook *lcg_shared_hook_of(struct hooks *hooks, lua_State *thread);

/* Brings `left` up to this moment, which is a count event or some other, and ends any loan. */
void lcg_shared_hook_catch_up(struct shared_hook *shared, lua_State *thread, struct relay relay,
                              bool at_count);

/* Puts a relay in the place of the hook that the program has set, or cleared. NULL if it cannot. */
struct shared_hook *lcg_shared_hook_adopt(struct hooks *hooks, lua_State *thread);

/* These four change a relay that has been caught up with. For the last, `hooks` may be NULL. */
void lcg_shared_hook_rearm(const struct hooks *hooks, struct shared_hook *shared,
                           lua_State *thread);
void lcg_shared_hook_mark_idle(struct shared_hook *shared, lua_State *thread);
void lcg_shared_hook_lend(const struct hooks *hooks, struct shared_hook *shared, lua_State *L);
void lcg_shared_hook_restore(const struct hooks *hooks, const struct shared_hook *shared,
                             lua_State *thread);

/* Gives a thread the recorder's own hook. */
void lcg_hooks_set_alone(const struct hooks *hooks, lua_State *thread);

/* Puts back the hooks that were changed for debug.gethook, if any are. */
void lcg_hooks_end_showing(struct hooks *hooks);

#endif
