/* Blocks share their marks, so none is cleared by itself. Now and then all are made afresh. */
#include "record/state/block_watch.h"

void lcg_block_watch_mark(struct block_watch *watch, const void *block) {
    size_t bit = lcg_sieve_bit(block);
    _Atomic(uint8_t) *byte = &watch->sieve->marks[bit / 8];
    atomic_store_explicit(byte, atomic_load_explicit(byte, memory_order_relaxed) | 1 << bit % 8,
                          memory_order_relaxed);
    watch->marks_left -= watch->marks_left > 0;
}

static void renew_marks(struct block_watch *watch) {
    enum { FEWEST_MARKS = 128, WORK_PER_MARK = 4 };
    _Atomic(uint8_t) *marks = watch->sieve->marks;
    for (size_t at = 0; at < SIEVE_BITS / 8; at++) {
        atomic_store_explicit(&marks[at], 0, memory_order_relaxed);
    }
    size_t work = 0;
    for (struct block_listener *each = watch->listeners; each; each = each->next) {
        work += each->mark_all(each);
    }
    watch->marks_left = FEWEST_MARKS + work / WORK_PER_MARK;
}

static void on_allocation(struct allocation_follower *follower, const struct allocation *change) {
    struct block_watch *watch = (struct block_watch *)follower;
    lcg_gate_enter(watch->gate);
    size_t marks_left = watch->marks_left;
    for (struct block_listener *each = watch->listeners; each; each = each->next) {
        each->notify(each, change);
    }
    if (marks_left > 0 && watch->marks_left == 0) {
        renew_marks(watch);
    }
    lcg_gate_leave(watch->gate);
}

bool lcg_block_watch_add(struct block_watch *watch, struct block_listener *listener,
                         struct exit_handler *gate, lua_State *L) {
    if (!watch->gate) {
        *watch = (struct block_watch){{on_allocation}, .gate = gate};
    }
    if (!watch->is_following) {
        struct sieve *sieve = lcg_allocator_follow(L, &watch->follower);
        if (!sieve) {
            return false;
        }
        watch->sieve = sieve;
        watch->is_following = true;
        renew_marks(watch);
    }
    listener->next = watch->listeners;
    watch->listeners = listener;
    return true;
}

void lcg_block_watch_remove(struct block_watch *watch, struct block_listener *listener,
                            lua_State *L) {
    struct block_listener **link = &watch->listeners;
    for (; *link && *link != listener; link = &(*link)->next) {
    }
    if (*link) {
        *link = listener->next;
    }
    if (L && watch->is_following && !watch->listeners) {
        watch->is_following = !lcg_allocator_unfollow(L, watch->sieve);
    }
}

void lcg_block_watch_free(struct block_watch *watch, lua_State *L) {
    lcg_block_watch_remove(watch, NULL, L);
    if (watch->sieve) {
        lcg_allocator_drop_follower(watch->sieve, &watch->follower);
    }
}
