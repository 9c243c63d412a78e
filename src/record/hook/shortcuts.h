/*
 * Leads a hook to its data. Lua gives a hook nothing but a thread, and a look in the registry would
 * cost as much as the rest of an event. So this is a process-wide cache in front of the registry.
 *
 * A key is an address inside the Lua state, so no other state can present it. Each hook function
 * makes its keys in its own way, so a hook that is left from an earlier recording finds nothing.
 */
#ifndef LCG_RECORD_HOOK_SHORTCUTS_H
#define LCG_RECORD_HOOK_SHORTCUTS_H

#include <stdalign.h>
#include <stdatomic.h>

#include "base/common.h"

enum { SHORTCUT_COUNT = 64 };

/* Each has a cache line to itself, as states on other threads use the rest. */
struct shortcut {
    alignas(64) _Atomic(const void *) key;
    void *data;
};

extern __attribute__((visibility("hidden"))) struct shortcut lcg_shortcuts[SHORTCUT_COUNT];

ALWAYS_INLINE struct shortcut *lcg_shortcut_slot(const void *key) {
    return &lcg_shortcuts[((uintptr_t)key >> 6 ^ (uintptr_t)key >> 17) % SHORTCUT_COUNT];
}

/* NULL if there is no shortcut with that key. */
ALWAYS_INLINE void *lcg_shortcut_find(const void *key) {
    const struct shortcut *shortcut = lcg_shortcut_slot(key);
    if (UNLIKELY(atomic_load_explicit(&shortcut->key, memory_order_relaxed) != key)) {
        return NULL;
    }
    if (!shortcut->data) {
        __builtin_unreachable(); /* which spares the caller a test */
    }
    return shortcut->data;
}

/* Replaces the shortcut in `*held`. If another state has the slot, that leaves none. */
void lcg_shortcut_take(struct shortcut **held, const void *key, void *data);

/* Sends the next event the slow way. To be called before the data goes away. */
void lcg_shortcut_drop(struct shortcut **held);

#endif
