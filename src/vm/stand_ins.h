/*
 * Puts C functions of ours in the place of built-ins, wherever the program has kept those. No hook
 * can do their job: it is not called in finalizers or other hooks, nor after it has been replaced.
 */
#ifndef LCG_VM_STAND_INS_H
#define LCG_VM_STAND_INS_H

#include "vm/vm.h"

struct stand_in {
    const char *library, *name;
    lua_CFunction original, replacement;
};

/* It lasts until the state closes. May raise an error, and may then be tried again. */
void lcg_install_stand_ins(const struct vm *vm, lua_State *L, const struct stand_in *stand_ins,
                           size_t count);

#endif
