/* Recognises a Lua function's code when its chunk is loaded again, and in the chunk's source. */
#ifndef LCG_VM_FINGERPRINT_H
#define LCG_VM_FINGERPRINT_H

#include "vm/vm.h"

struct fingerprint {
    bool failed;   /* for want of memory */
    uint64_t hash; /* of all but the chunk's name */
    /* Of its lines, instructions and first constants, as lcg_outline_source also finds them. */
    uint64_t outline;
    uint32_t parameters; /* with `self`; NONE if unknown */
    bool vararg;         /* not known on Lua 5.1 */
};

/* Of the Lua function on top of the stack. */
struct fingerprint lcg_fingerprint(const struct vm *vm, lua_State *helper, lua_State *L,
                                   const char *source);

enum compilation { COMPILED, NOT_LUA, COMPILER_LACKS_MEMORY };

/* Compiles the text in a scratch state, runs none of it, and adds each function's outline as a key.
 */
enum compilation lcg_outline_source(const struct vm *vm, const char *text, size_t length,
                                    struct table *outlines);

#endif
