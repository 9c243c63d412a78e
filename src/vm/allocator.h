/* Counts the bytes that a Lua state asks for, by standing in for its allocator. */
#ifndef LCG_VM_ALLOCATOR_H
#define LCG_VM_ALLOCATOR_H

#include "vm/compat.h"

struct allocations {
    uint64_t bytes;
    uintptr_t last_block; /* the last one to grow */
    size_t last_size, last_growth;
};

/* NULL if too many states are counting at once. */
const struct allocations *lcg_allocator_wrap(lua_State *L);

/* False if someone has wrapped the allocator again, so that ours must stay. */
bool lcg_allocator_unwrap(lua_State *L, const struct allocations *allocations);

/* How much the thread's stack grew, if that was the last allocation. Hooks need stack room. */
size_t lcg_last_stack_growth(const struct allocations *allocations, lua_State *L);

#endif
