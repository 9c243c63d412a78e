/* The opcodes of LuaJIT 2.1 that we need. They are fixed by its bytecode format. */
#ifndef LCG_VM_PRIVATE_LUAJIT_OPS_H
#define LCG_VM_PRIVATE_LUAJIT_OPS_H

#include "base/common.h"

enum {
    LJ_MOV = 18,
    LJ_POW = 37,
    LJ_CAT = 38,
    LJ_KSTR = 39,
    LJ_KSHORT = 41,
    LJ_UGET = 45,
    LJ_USETV = 46,
    LJ_UCLO = 50,
    LJ_FNEW = 51,
    LJ_TNEW = 52,
    LJ_TDUP = 53,
    LJ_GGET = 54,
    LJ_GSET = 55,
    LJ_TGETV = 56,
    LJ_TGETS = 57,
    LJ_TGETB = 58,
    LJ_TSETS = 61,
    LJ_CALLM = 65,
    LJ_CALL = 66,
    LJ_CALLMT = 67,
    LJ_CALLT = 68,
    LJ_ITERC = 69,
    LJ_ITERN = 70,
    LJ_VARG = 71,
    LJ_ISNEXT = 72,
    LJ_FORL = 79,
    LJ_IFORL = 80, /* Those with an I are blacklisted. */
    LJ_ITERL = 82,
    LJ_IITERL = 83,
    LJ_LOOP = 85,
    LJ_ILOOP = 86,
    LJ_JMP = 88,
};

static inline bool lcg_luajit_is_tail_call(const uint32_t *instruction) {
    return (*instruction & 0xff) == LJ_CALLT || (*instruction & 0xff) == LJ_CALLMT;
}

/* An opcode of LuaJIT 2.0 as 2.1 numbers it. That has added two at 16, one at 59 and one at 64. */
static inline uint8_t lcg_luajit_op(uint32_t instruction, bool is_version_2_0) {
    uint8_t op = instruction & 0xff;
    return is_version_2_0 ? op + 2 * (op >= 16) + (op >= 57) + (op >= 61) : op;
}

#endif
