/* Why LuaJIT leaves code to its interpreter, or keeps compiling: in plain words, with the usual
 * cure. */
#ifndef LCG_MODEL_JIT_REASONS_H
#define LCG_MODEL_JIT_REASONS_H

#include "base/common.h"

/* The first are LuaJIT's own numbers for an abort. Only those that the code tests are named. */
enum jit_reason {
    REASON_ERROR = 0,
    REASON_TOO_LONG = 2,
    REASON_TOO_MANY_EXITS = 4,
    REASON_BLACKLISTED = 5,
    REASON_RETRY = 6,
    REASON_BYTECODE = 7,
    REASON_INNER_LOOP = 9,
    REASON_CALLS_EXCLUDED = 12,
    REASON_DOWN_RECURSION = 14,
    REASON_BUILTIN = 15,
    REASON_NO_CODE_MEMORY = 27,
    REASON_CODE_TOO_LONG = 28,
    REASON_TOO_MANY_SPILLS = 30,
    LUAJIT_REASONS = 35,

    REASON_UNKNOWN = LUAJIT_REASONS,
    REASON_CLOSURE, /* these three are kinds of REASON_BYTECODE */
    REASON_UPVALUE,
    REASON_VARARGS,
    REASON_BLACKLISTED_EARLIER,
    REASON_EXCLUDED,
    REASON_COMPILING,
    REASON_FLUSH_FOR_TRACES, /* the flushes come last */
    REASON_FLUSH_FOR_MEMORY,
    REASON_FLUSH_BY_PROGRAM,
    REASON_COUNT
};

struct jit_reason_type {
    const char *key; /* as files have it, so it never changes */
    const char *words, *cure;
    bool is_weak; /* it often passes, or follows from another cause */
};

extern const struct jit_reason_type lcg_jit_reasons[REASON_COUNT];

/* REASON_UNKNOWN for a key that is not ours. */
enum jit_reason lcg_jit_reason_of(const char *key);

static inline bool lcg_is_flush(enum jit_reason reason) {
    return reason >= REASON_FLUSH_FOR_TRACES;
}

#endif
