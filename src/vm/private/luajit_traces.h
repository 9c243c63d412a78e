/*
 * What it takes to keep LuaJIT's compiled code while some of the program is interpreted.
 *
 * A trace is entered from the bytecode of its function, which a flush of that function restores,
 * or is *stitched* to the return of a C function that an earlier trace has called. No flush but a
 * full one cuts that link.
 */
#ifndef LCG_VM_PRIVATE_LUAJIT_TRACES_H
#define LCG_VM_PRIVATE_LUAJIT_TRACES_H

#include "vm/private/stepping_luajit.h"

struct traces {
    bool proved;
    const void *stitch;  /* the continuation of a stitched call */
    unsigned hot_counts; /* in the global state */
};

/* How near each loop and function is to being compiled. Turning the compiler on resets them. */
struct hot_counts {
    uint16_t of[64];
};

/* Needs stepping to be proved, and the libraries open. It compiles, and may raise an error. */
void lcg_traces_probe(struct traces *traces, lua_State *scratch);

/* The rest need the proof. */

/* Makes each of the thread's open calls return to the interpreter. It must be in a C function. */
void lcg_traces_unstitch(const struct traces *traces, lua_State *thread);

static inline struct hot_counts *lcg_hot_counts(const struct traces *traces, lua_State *L) {
    return (struct hot_counts *)(lcg_read_pointer(L, LJ_THREAD_GLOBAL) + traces->hot_counts);
}

#endif
