/* A fixed pool of allocator functions, each of which wraps the allocator of one state. */
#include "vm/allocator.h"

#include <errno.h>
#include <stdalign.h>

#include "os/system.h"
#include "vm/private/layout.h"

/*
 * Hosts find their own context through the allocator's user data, so that must not change, and
 * each wrapper is a function of its own instead. Lua may call a wrapper long after it is removed,
 * to free a block, so each stays bound to one allocator for good.
 */
struct wrapper {
    alignas(64) struct allocations allocations;
    lua_Alloc wrapped;
    _Atomic(const void *) state; /* the registry of the one that has it, or NULL */
    unsigned users;              /* a meter, a watcher and a follower */

    _Atomic(struct allocation_follower *) follower;
    atomic_bool only_follows;
    struct sieve sieve;
    atomic_uint visitors; /* threads that may be calling the follower */

    _Atomic(size_t) watched_size;
    atomic_bool is_watched, locked;
    struct allocation_watcher *watcher;
    const char *watching_thread;
};

/* Watchers leave half of them to the states that count. */
enum { WRAPPER_COUNT = 128, FIRST_FOR_WATCHERS = 64 };

static struct wrapper wrappers[WRAPPER_COUNT];
static _Atomic(uint8_t) marks[WRAPPER_COUNT][SIEVE_BITS / 8]; /* Unused pages take no memory. */

#define RELAXED(field) atomic_load_explicit(&(field), memory_order_relaxed)
#define SET_RELAXED(field, value) atomic_store_explicit(&(field), value, memory_order_relaxed)

/* Its address tells threads apart. */
static _Thread_local char this_thread;

static void lock(struct wrapper *wrapper) {
    while (atomic_exchange_explicit(&wrapper->locked, true, memory_order_acquire)) {
    }
}

static void unlock(struct wrapper *wrapper) {
    atomic_store_explicit(&wrapper->locked, false, memory_order_release);
}

static NO_INLINE void notify(struct wrapper *wrapper, struct allocation change) {
    lock(wrapper);
    if (wrapper->watcher && (change.size == 0 || wrapper->watching_thread == &this_thread)) {
        wrapper->watcher->notify(wrapper->watcher, &change);
    }
    unlock(wrapper);
}

ALWAYS_INLINE void note_countdown(struct allocations *allocations, size_t bytes) {
    const volatile int *countdown = allocations->countdown;
    unsigned at = countdown ? (unsigned)*countdown & MAX_COUNTDOWN : 1;
    bool is_in_use = allocations->in_use >> at & 1;
    allocations->by_countdown[at] = (is_in_use ? allocations->by_countdown[at] : 0) + bytes;
    allocations->in_use |= (uint64_t)1 << at;
    allocations->last_countdown = at;
}

void lcg_note_at_countdown(struct allocations *allocations, size_t bytes) {
    note_countdown(allocations, bytes);
}

static NO_INLINE void *count(void *data, void *old_block, size_t old_size, size_t size,
                             struct wrapper *wrapper) {
    size_t had = old_block ? old_size : 0; /* for a new block, old_size is a type */
    size_t watched_size = RELAXED(wrapper->watched_size);
    if (size == 0) {
        if (UNLIKELY(had == watched_size && had > 0)) {
            notify(wrapper, (struct allocation){old_block, old_block, 0, old_size, NULL});
        }
        return wrapper->wrapped(data, old_block, old_size, 0);
    }
    void *block = wrapper->wrapped(data, old_block, old_size, size);
    struct allocations *allocations = &wrapper->allocations;
    if (block && size > had) {
        SET_RELAXED(allocations->bytes, lcg_bytes_allocated(allocations) + (size - had));
        allocations->last_block = (uintptr_t)block;
        allocations->last_size = size;
        allocations->last_growth = size - had;
        note_countdown(allocations, size - had);
    }
    if (UNLIKELY(RELAXED(wrapper->is_watched))) {
        notify(wrapper, (struct allocation){block, old_block, size, old_size, NULL});
    }
    return block;
}

ALWAYS_INLINE void *pass_on(void *data, void *old_block, size_t old_size, size_t size,
                            struct wrapper *wrapper) {
    return LIKELY(RELAXED(wrapper->only_follows))
               ? wrapper->wrapped(data, old_block, old_size, size)
               : count(data, old_block, old_size, size, wrapper);
}

static NO_INLINE void *tell_follower(void *data, void *old_block, size_t old_size, size_t size,
                                     struct wrapper *wrapper) {
    void *block = pass_on(data, old_block, old_size, size, wrapper);
    int error_number = errno;
    struct native_frame frame;
    lcg_note_own_frame(&frame);
    wrapper->visitors++;
    struct allocation_follower *follower = wrapper->follower;
    if (follower && (block || size == 0)) {
        follower->notify(follower, &(struct allocation){block, old_block, size,
                                                        old_block ? old_size : 0, &frame});
    }
    wrapper->visitors--;
    errno = error_number;
    return block;
}

static NO_INLINE void *allocate(void *data, void *old_block, size_t old_size, size_t size,
                                struct wrapper *wrapper) {
    struct sieve *sieve = &wrapper->sieve;
    if (!RELAXED(wrapper->follower)) {
        return count(data, old_block, old_size, size, wrapper);
    }
    int64_t growth = (int64_t)size - (int64_t)(old_block ? old_size : 0);
    SET_RELAXED(sieve->heap_size, RELAXED(sieve->heap_size) + growth);
    if (growth > 0) {
        int64_t left = RELAXED(sieve->countdown) - growth;
        if (UNLIKELY((size_t)growth >= RELAXED(sieve->large))) {
            return tell_follower(data, old_block, old_size, size, wrapper);
        }
        SET_RELAXED(sieve->countdown, left);
        if (UNLIKELY(left < 0)) {
            return tell_follower(data, old_block, old_size, size, wrapper);
        }
    }
    size_t bit = lcg_sieve_bit(old_block);
    if (old_block && UNLIKELY(RELAXED(sieve->marks[bit / 8]) >> bit % 8 & 1)) {
        return tell_follower(data, old_block, old_size, size, wrapper);
    }
    return pass_on(data, old_block, old_size, size, wrapper);
}

/* clang-format off */
#define EIGHT(X, a) X(a, 0) X(a, 1) X(a, 2) X(a, 3) X(a, 4) X(a, 5) X(a, 6) X(a, 7)
#define ALL(X) EIGHT(X, 0) EIGHT(X, 1) EIGHT(X, 2) EIGHT(X, 3) EIGHT(X, 4) EIGHT(X, 5) \
               EIGHT(X, 6) EIGHT(X, 7) EIGHT(X, 8) EIGHT(X, 9) EIGHT(X, 10) EIGHT(X, 11) \
               EIGHT(X, 12) EIGHT(X, 13) EIGHT(X, 14) EIGHT(X, 15)
#define DEFINE(a, b) \
    static void *allocate_##a##_##b(void *data, void *block, size_t old_size, size_t size) { \
        return allocate(data, block, old_size, size, &wrappers[8 * (a) + (b)]); \
    }
#define NAME(a, b) allocate_##a##_##b,

ALL(DEFINE)
static const lua_Alloc functions[WRAPPER_COUNT] = {ALL(NAME)};
/* clang-format on */

static void set_users(struct wrapper *wrapper, unsigned users) {
    wrapper->users = users;
    wrapper->only_follows = wrapper->follower && users == 1;
}

/* The state's wrapper if it has one, and else a free one from `first` up to `end`. */
static struct wrapper *wrap(lua_State *L, int first, int end) {
    void *data;
    lua_Alloc allocator = lua_getallocf(L, &data);
    for (int at = 0; at < WRAPPER_COUNT; at++) {
        if (functions[at] == allocator &&
            wrappers[at].state == lua_topointer(L, LUA_REGISTRYINDEX)) {
            set_users(&wrappers[at], wrappers[at].users + 1);
            return &wrappers[at];
        }
    }
    for (int at = first; at < end; at++) {
        struct wrapper *wrapper = &wrappers[at];
        const void *nobody = NULL;
        if (!atomic_compare_exchange_strong(&wrapper->state, &nobody,
                                            lua_topointer(L, LUA_REGISTRYINDEX))) {
            continue;
        }
        if (!wrapper->wrapped) {
            wrapper->wrapped = allocator;
        }
        if (wrapper->wrapped == allocator) {
            set_users(wrapper, 1);
            lua_setallocf(L, functions[at], data);
            return wrapper;
        }
        wrapper->state = NULL;
    }
    return NULL;
}

struct allocations *lcg_allocator_wrap(lua_State *L) {
    return (struct allocations *)wrap(L, 0, FIRST_FOR_WATCHERS);
}

bool lcg_allocator_unwrap(lua_State *L, const struct allocations *allocations) {
    ptrdiff_t at = (const struct wrapper *)allocations - wrappers;
    void *data;
    if (wrappers[at].users > 1) {
        set_users(&wrappers[at], wrappers[at].users - 1);
        return true;
    }
    if (lua_getallocf(L, &data) != functions[at]) {
        return false;
    }
    lua_setallocf(L, wrappers[at].wrapped, data);
    wrappers[at].state = NULL;
    return true;
}

static void set_watcher(struct wrapper *wrapper, struct allocation_watcher *watcher) {
    lock(wrapper);
    wrapper->watcher = watcher;
    wrapper->watching_thread = &this_thread;
    wrapper->watched_size = watcher ? watcher->size : 0;
    wrapper->is_watched = watcher != NULL;
    unlock(wrapper);
}

const struct allocations *lcg_allocator_watch(lua_State *L, struct allocation_watcher *watcher) {
    struct wrapper *wrapper = wrap(L, FIRST_FOR_WATCHERS, WRAPPER_COUNT);
    if (wrapper) {
        set_watcher(wrapper, watcher);
    }
    return (struct allocations *)wrapper;
}

void lcg_allocator_unwatch(lua_State *L, const struct allocations *allocations) {
    set_watcher(&wrappers[(const struct wrapper *)allocations - wrappers], NULL);
    lcg_allocator_unwrap(L, allocations);
}

static struct wrapper *wrapper_of(struct sieve *sieve) {
    return (struct wrapper *)((char *)sieve - offsetof(struct wrapper, sieve));
}

struct sieve *lcg_allocator_follow(lua_State *L, struct allocation_follower *follower) {
    struct wrapper *wrapper = wrap(L, 0, FIRST_FOR_WATCHERS);
    if (!wrapper) {
        return NULL;
    }
    if (!wrapper->sieve.marks) {
        wrapper->sieve.marks = marks[wrapper - wrappers];
    }
    wrapper->sieve.countdown = INT64_MAX;
    wrapper->sieve.large = SIZE_MAX;
    wrapper->follower = follower;
    set_users(wrapper, wrapper->users);
    return &wrapper->sieve;
}

bool lcg_allocator_unfollow(lua_State *L, struct sieve *sieve) {
    struct wrapper *wrapper = wrapper_of(sieve);
    struct allocation_follower *follower = atomic_exchange(&wrapper->follower, NULL);
    if (!lcg_allocator_unwrap(L, &wrapper->allocations)) {
        wrapper->follower = follower;
        return false;
    }
    return true;
}

/* The wait has an end, as in a forked child a visitor may be a thread that is not there. */
void lcg_allocator_drop_follower(struct sieve *sieve, const struct allocation_follower *follower) {
    enum { PATIENCE_MILLISECONDS = 1000 };
    struct wrapper *wrapper = wrapper_of(sieve);
    atomic_compare_exchange_strong(&wrapper->follower,
                                   &(struct allocation_follower *){(void *)follower}, NULL);
    for (int waited = 0; wrapper->visitors > 0 && waited < PATIENCE_MILLISECONDS; waited++) {
        lcg_sleep(1);
    }
}

size_t lcg_last_stack_growth(const struct allocations *allocations, const struct layout *layout,
                             lua_State *L) {
    return layout->stack_pointers &&
                   lcg_thread_points_into(L, allocations->last_block, allocations->last_size)
               ? allocations->last_growth
               : 0;
}
