/* Leads a hook, which is given nothing but a thread, to that thread's tracer. */
#ifndef LCG_RECORD_DISPATCH_H
#define LCG_RECORD_DISPATCH_H

#include <stdalign.h>
#include <stdatomic.h>

#include "record/tracing.h"

enum { SHORTCUT_COUNT = 64 };

/* Faster than the registry. Each Lua state may hold one, for the thread that it is running. */
struct shortcut {
    alignas(64) _Atomic(lua_State *) thread;
    struct tracer *tracer;
};

extern __attribute__((visibility("hidden"))) struct shortcut lcg_shortcuts[SHORTCUT_COUNT];

ALWAYS_INLINE struct shortcut *lcg_shortcut_of(lua_State *thread) {
    return &lcg_shortcuts[((uintptr_t)thread >> 4 ^ (uintptr_t)thread >> 12) % SHORTCUT_COUNT];
}

/* The tracer that is following this very thread, if there is a shortcut to it. */
ALWAYS_INLINE struct tracer *lcg_dispatch_quickly(lua_State *L) {
    const struct shortcut *shortcut = lcg_shortcut_of(L);
    return LIKELY(atomic_load_explicit(&shortcut->thread, memory_order_relaxed) == L)
               ? shortcut->tracer
               : NULL;
}

/* Finds the tracer and moves it to L. With nothing to trace, unhooks L and returns NULL. */
struct tracer *lcg_dispatch(lua_State *L, lua_Debug *event, const struct counting *counting);

/* Makes the tracer known to hooks in this state; NULL withdraws it. May raise an error. */
void lcg_dispatch_register(lua_State *L, struct tracer *tracer);

/* Sends the next event through lcg_dispatch. */
void lcg_dispatch_drop_shortcut(struct tracer *tracer);

#endif
