/*
 * What the program sees of its own hooks and of LuaJIT's compiler is what it would see unprofiled.
 * These stand-ins for the standard library see to that. They also take the last look at os.exit,
 * pass labels on to new coroutines, and note jit.flush and jit.attach.
 */
#ifndef LCG_RECORD_STATE_LIBRARY_H
#define LCG_RECORD_STATE_LIBRARY_H

#include "vm/vm.h"

/* May raise an error, and may run finalizers. */
void lcg_library_install(struct vm *vm, lua_State *L);

/* The same for coroutine.create and wrap, so that a new coroutine gets its creator's label. */
void lcg_library_pass_labels_on(const struct vm *vm, lua_State *L);

#endif
