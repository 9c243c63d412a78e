/*
 * The functions that LuaJIT has compiled into traces. One that is inlined may have returned before
 * the next check, and is then known only by the address of an instruction.
 */
#ifndef LCG_RECORD_STATE_INLINED_H
#define LCG_RECORD_STATE_INLINED_H

#include "record/state/catalog.h"

struct inlined_function {
    struct routine *routine;
    struct code_range code;
    uint64_t serial; /* of the latest note, since a freed function's addresses are used again */
};

/* Starts as zeroes. */
struct inlined_functions {
    struct table by_prototype; /* a struct inlined_function */
    uint64_t notes;
};

/* For the Lua function on top of the stack. Without memory it stays unknown. */
void lcg_inlined_note(struct inlined_functions *inlined, struct catalog *catalog, lua_State *L);

/* The one that has this instruction of a living trace, or NULL. */
const struct inlined_function *lcg_inlined_find(const struct inlined_functions *inlined,
                                                uintptr_t instruction);

/* For when the traces have gone. */
void lcg_inlined_clear(struct inlined_functions *inlined);

#endif
