/* A full collection that leaves the collector as the program has set it. */
#ifndef LCG_VM_COLLECTOR_H
#define LCG_VM_COLLECTOR_H

#include "vm/vm.h"

/* False in a finalizer, where the state may be closing; true if that cannot be told. */
bool lcg_may_collect(const struct vm *vm, lua_State *L);

/* Collecting needs a VM whose objects can be read. */

/*
 * Runs the program's finalizers, and frees their objects too. Returns the status of a protected
 * call, and leaves any error on the stack.
 */
int lcg_collect(const struct vm *vm, lua_State *L);

/* The C function that it runs in, which profiles must hide. */
int lcg_collect_fully(lua_State *L);

/* What `collectgarbage "count"` gives, in bytes. 0 where the VM will not tell. */
uint64_t lcg_heap_size(lua_State *L);

#endif
