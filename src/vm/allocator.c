#include "vm/allocator.h"

#include <stdalign.h>
#include <stdatomic.h>

#include "vm/private/layout.h"

/*
 * Hosts find their own context through the allocator's user data, so that must not change, and
 * each wrapper is a function of its own instead. Lua may call a wrapper long after it is removed,
 * to free a block, so each stays bound to one allocator for good.
 */
struct wrapper {
    alignas(64) struct allocations allocations;
    lua_Alloc wrapped;
    atomic_bool taken;
};

enum { WRAPPER_COUNT = 64 };

static struct wrapper wrappers[WRAPPER_COUNT];

static NO_INLINE void *allocate(void *data, void *block, size_t old_size, size_t size,
                                struct wrapper *wrapper) {
    size_t had = block ? old_size : 0; /* for a new block, old_size is a type */
    block = wrapper->wrapped(data, block, old_size, size);
    if (block && size > had) {
        wrapper->allocations = (struct allocations){wrapper->allocations.bytes + (size - had),
                                                    (uintptr_t)block, size, size - had};
    }
    return block;
}

/* clang-format off */
#define EIGHT(X, a) X(a, 0) X(a, 1) X(a, 2) X(a, 3) X(a, 4) X(a, 5) X(a, 6) X(a, 7)
#define ALL(X) EIGHT(X, 0) EIGHT(X, 1) EIGHT(X, 2) EIGHT(X, 3) \
               EIGHT(X, 4) EIGHT(X, 5) EIGHT(X, 6) EIGHT(X, 7)
#define DEFINE(a, b) \
    static void *allocate_##a##b(void *data, void *block, size_t old_size, size_t size) { \
        return allocate(data, block, old_size, size, &wrappers[8 * (a) + (b)]); \
    }
#define NAME(a, b) allocate_##a##b,

ALL(DEFINE)
static const lua_Alloc functions[WRAPPER_COUNT] = {ALL(NAME)};
/* clang-format on */

const struct allocations *lcg_allocator_wrap(lua_State *L) {
    void *data;
    lua_Alloc allocator = lua_getallocf(L, &data);
    for (int at = 0; at < WRAPPER_COUNT; at++) {
        struct wrapper *wrapper = &wrappers[at];
        if (atomic_exchange(&wrapper->taken, true)) {
            continue;
        }
        if (!wrapper->wrapped) {
            wrapper->wrapped = allocator;
        }
        if (wrapper->wrapped == allocator) {
            lua_setallocf(L, functions[at], data);
            return &wrapper->allocations;
        }
        atomic_store(&wrapper->taken, false);
    }
    return NULL;
}

bool lcg_allocator_unwrap(lua_State *L, const struct allocations *allocations) {
    ptrdiff_t at = (const struct wrapper *)allocations - wrappers;
    void *data;
    if (lua_getallocf(L, &data) != functions[at]) {
        return false;
    }
    lua_setallocf(L, wrappers[at].wrapped, data);
    atomic_store(&wrappers[at].taken, false);
    return true;
}

size_t lcg_last_stack_growth(const struct allocations *allocations, lua_State *L) {
    return lcg_thread_points_into(L, allocations->last_block, allocations->last_size)
               ? allocations->last_growth
               : 0;
}
