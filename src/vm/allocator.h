/* Stands in for the allocator of a Lua state, to count bytes, or to watch or sample blocks. */
#ifndef LCG_VM_ALLOCATOR_H
#define LCG_VM_ALLOCATOR_H

#include <stdatomic.h>

#include "os/unwind.h"
#include "vm/private/layout.h"

enum { MAX_COUNTDOWN = 63 };

struct allocations {
    _Atomic(uint64_t) bytes; /* an exit handler may read it from another thread */
    uintptr_t last_block;    /* the last one to grow */
    size_t last_size, last_growth;

    /* The bytes again, by what the VM's countdown was, which tells the instruction that asked. */
    const volatile int *countdown; /* or NULL, which counts as 1 */
    uint64_t in_use;               /* a bit for each of `by_countdown` that holds anything */
    unsigned last_countdown;
    uint64_t by_countdown[MAX_COUNTDOWN + 1];
};

/* Adds to `by_countdown` alone, as if the running instruction had just asked for these bytes. */
void lcg_note_at_countdown(struct allocations *allocations, size_t bytes);

ALWAYS_INLINE uint64_t lcg_bytes_allocated(const struct allocations *allocations) {
    return atomic_load_explicit(&allocations->bytes, memory_order_relaxed);
}

/* NULL if too many states are counting at once. */
struct allocations *lcg_allocator_wrap(lua_State *L);

/* False if someone has wrapped the allocator again, so that ours must stay. */
bool lcg_allocator_unwrap(lua_State *L, const struct allocations *allocations);

/* A request that has been answered, or with a size of 0 a block that is about to be freed. */
struct allocation {
    void *block, *old_block;
    size_t size, old_size;
    const struct native_frame *frame; /* for a follower: that of the allocator */
};

/*
 * A host may give its allocator to other states on other threads. A watcher hears of their blocks
 * only as they are freed, and never from two threads at once.
 */
struct allocation_watcher {
    void (*notify)(struct allocation_watcher *watcher, const struct allocation *change);
    size_t size; /* It hears of every request, but of freed blocks only with this size. */
};

/* NULL if there is no wrapper to spare. */
const struct allocations *lcg_allocator_watch(lua_State *L, struct allocation_watcher *watcher);
void lcg_allocator_unwatch(lua_State *L, const struct allocations *allocations);

/*
 * Decides, in a few instructions, which requests a follower hears of. Other states that share the
 * allocator may race on these fields, which does no harm.
 */
enum { SIEVE_BITS = 1 << 18 };

struct sieve {
    _Atomic(int64_t) countdown; /* it passes a block whose growth takes this below 0 */
    _Atomic(size_t) large;      /* and one that grows by this much, which leaves the countdown */
    _Atomic(int64_t) heap_size; /* from no particular origin */
    _Atomic(uint8_t) *marks;    /* and one that is marked here, as it moves or is freed */
};

static inline size_t lcg_sieve_bit(const void *block) {
    return (uintptr_t)block / 16 % SIEVE_BITS;
}

/* It may be called on any thread, after the block has been allocated or freed. */
struct allocation_follower {
    void (*notify)(struct allocation_follower *follower, const struct allocation *change);
};

/* NULL if there is no wrapper to spare. The sieve passes nothing at first. */
struct sieve *lcg_allocator_follow(lua_State *L, struct allocation_follower *follower);

/* False if someone has wrapped the allocator again, so that the follower must stay. */
bool lcg_allocator_unfollow(lua_State *L, struct sieve *sieve);

/* Ends it in either case, and waits for any thread that is still in a call of the follower. */
void lcg_allocator_drop_follower(struct sieve *sieve, const struct allocation_follower *follower);

/* How much the thread's stack grew, if that was the last allocation. Hooks need stack room. */
size_t lcg_last_stack_growth(const struct allocations *allocations, const struct layout *layout,
                             lua_State *L);

#endif
