/* Leads a hook, which is given nothing but a thread, to that thread's tracer. */
#ifndef LCG_RECORD_DISPATCH_H
#define LCG_RECORD_DISPATCH_H

#include <stdalign.h>
#include <stdatomic.h>

#include "record/tracing.h"

enum { SHORTCUT_COUNT = 64 };

/*
 * Faster than the registry. Each Lua state may hold one. Its key is the running thread, or for a
 * hook that can read that, what all threads of the state share.
 */
struct shortcut {
    alignas(64) _Atomic(const void *) key;
    struct tracer *tracer;
};

extern __attribute__((visibility("hidden"))) struct shortcut lcg_shortcuts[SHORTCUT_COUNT];

ALWAYS_INLINE struct shortcut *lcg_shortcut_of(const void *key) {
    return &lcg_shortcuts[((uintptr_t)key >> 6 ^ (uintptr_t)key >> 17) % SHORTCUT_COUNT];
}

/* NULL if there is no shortcut with that key. */
ALWAYS_INLINE struct tracer *lcg_dispatch_quickly(const void *key) {
    const struct shortcut *shortcut = lcg_shortcut_of(key);
    return LIKELY(atomic_load_explicit(&shortcut->key, memory_order_relaxed) == key)
               ? shortcut->tracer
               : NULL;
}

/* From the registry. NULL once the state is closing. */
struct tracer *lcg_dispatch_find(lua_State *L);

/*
 * Finds the tracer, begins its event and moves it to L. The caller ends the event. With nothing for
 * this hook to trace, it deals with the event itself and returns NULL.
 */
struct tracer *lcg_dispatch(lua_State *L, lua_Debug *event, const struct counting *counting,
                            const void *key);

/* The same for an event of a thread whose hook is shared, which takes no shortcut. */
bool lcg_dispatch_shared(struct tracer *tracer, lua_State *L, lua_Debug *event,
                         const struct counting *counting);

/* Begins an event, after any wait at the gate. */
void lcg_dispatch_begin_event(struct tracer *tracer);

/* Makes the tracer known to hooks in this state; NULL withdraws it. May raise an error. */
void lcg_dispatch_register(lua_State *L, struct tracer *tracer);

/* Sends the next event through lcg_dispatch. */
void lcg_dispatch_drop_shortcut(struct tracer *tracer);

#endif
