/* Recognises a Lua function's code when the same chunk is loaded again. */
#ifndef LCG_VM_FINGERPRINT_H
#define LCG_VM_FINGERPRINT_H

#include "vm/vm.h"

struct fingerprint {
    bool failed; /* for want of memory */
    uint64_t hash;
    uint32_t parameters; /* with `self`; NONE if unknown */
    bool vararg;         /* not known on Lua 5.1 */
};

/* Of the Lua function on top of the stack. */
struct fingerprint lcg_fingerprint(const struct vm *vm, lua_State *helper, lua_State *L,
                                   const char *source);

#endif
