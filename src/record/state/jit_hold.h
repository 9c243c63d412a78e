/*
 * Keeps LuaJIT's compiler off for a recorder. Compiled code fires no hooks, and hooks make the
 * compiler give up on code for good. Meanwhile library.c lets the program believe otherwise.
 *
 * Code that is compiled already still runs. A *full* hold drops all of it. A *partial* one drops a
 * function's as the catalog meets it, so the rest of a game's frame stays fast.
 */
#ifndef LCG_RECORD_STATE_JIT_HOLD_H
#define LCG_RECORD_STATE_JIT_HOLD_H

#include "vm/compiler.h"

struct state;

struct jit_hold {
    bool is_held;   /* the compiler is off on our account */
    bool is_wanted; /* meanwhile, whether the program has it on */
    bool is_partial;
    bool must_be_full; /* the host resumes coroutines out of our sight */
    bool was_studied;
    uint32_t holds;
    struct traces traces;
    struct hot_counts hot_counts; /* as the hold found them */
};

/* Returns NULL, or why that failed. Each thread that is active must then be admitted. */
const char *lcg_jit_hold(struct state *state, lua_State *L);

/* Before a thread runs that may have been left in a call from compiled code. */
static inline void lcg_jit_admit(const struct jit_hold *jit, lua_State *thread) {
    if (jit->is_partial) {
        lcg_traces_unstitch(&jit->traces, thread);
    }
}

/* For a host that runs threads which we cannot admit: this hold and all later ones are full. */
void lcg_jit_distrust_host(struct state *state, lua_State *L);

/* Whether the next hold will leave compiled code alone, so that a release is worth making. */
bool lcg_jit_may_hold_partly(struct state *state);

/* Gives the program the compiler that it wants. No recorder may be using the hook. */
void lcg_jit_release(struct state *state, lua_State *L);

#endif
