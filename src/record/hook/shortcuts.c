/* A slot belongs to whichever state claimed its key, so its data needs no lock. */
#include "record/hook/shortcuts.h"

struct shortcut lcg_shortcuts[SHORTCUT_COUNT];

void lcg_shortcut_drop(struct shortcut **held) {
    if (*held) {
        atomic_store_explicit(&(*held)->key, NULL, memory_order_release);
        *held = NULL;
    }
}

void lcg_shortcut_take(struct shortcut **held, const void *key, void *data) {
    struct shortcut *slot = lcg_shortcut_slot(key);
    const void *nothing = NULL;
    if (*held && atomic_load_explicit(&(*held)->key, memory_order_relaxed) == key) {
        return;
    }
    lcg_shortcut_drop(held);
    if (atomic_compare_exchange_strong_explicit(&slot->key, &nothing, key, memory_order_acquire,
                                                memory_order_relaxed)) {
        slot->data = data;
        *held = slot;
    }
}
