/*
 * Keeps LuaJIT's compiler off for a recorder. Compiled code fires no hooks, and hooks make the
 * compiler give up on code for good. Meanwhile library.c lets the program believe otherwise.
 */
#ifndef LCG_RECORD_STATE_JIT_HOLD_H
#define LCG_RECORD_STATE_JIT_HOLD_H

#include "vm/compat.h"

struct state;

struct jit_hold {
    bool is_held;   /* the compiler is off on our account */
    bool is_wanted; /* meanwhile, whether the program has it on */
};

/* Turns the compiler off, and drops all compiled code. Returns NULL, or why that failed. */
const char *lcg_jit_hold(struct state *state, lua_State *L);

/* Gives the program the compiler that it wants. No recorder may be using the hook. */
void lcg_jit_release(struct state *state, lua_State *L);

#endif
