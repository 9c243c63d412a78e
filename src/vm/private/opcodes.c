/* What each opcode may do to the flow of control. Whatever is not listed ends a run. */
#include "vm/private/luajit_ops.h"
#include "vm/private/stepping.h"

/* A list of these ends with STEP_UNKNOWN. */
struct range {
    uint8_t first, last;
    enum step_kind kind;
};

static const struct range luajit_ops[] = {
    {16, 17, STEP_MAY_RAISE}, /* ISTYPE, ISNUM */
    {18, 19, STEP_SAFE},      /* MOV, NOT */
    {20, 38, STEP_MAY_RAISE}, /* UNM, LEN, arithmetic, CAT */
    {39, 49, STEP_SAFE},      /* constants, upvalues */
    {51, 64, STEP_MAY_RAISE}, /* making functions and tables, reading and writing tables */
    {LJ_CALLM, LJ_CALL, STEP_CALL},
    {LJ_CALLMT, LJ_CALLT, STEP_TAIL_CALL},
    {LJ_ITERC, LJ_ITERC, STEP_CALL},
    {73, 76, STEP_RETURN},
    {85, 86, STEP_SAFE}, /* LOOP, which only marks the spot */
    {0},
};

static const struct range lua51_ops[] = {
    {0, 1, STEP_SAFE},        /* MOVE, LOADK */
    {3, 4, STEP_SAFE},        /* LOADNIL, GETUPVAL */
    {5, 7, STEP_MAY_RAISE},   /* globals, GETTABLE */
    {8, 8, STEP_SAFE},        /* SETUPVAL */
    {9, 9, STEP_MAY_RAISE},   /* SETTABLE */
    {11, 18, STEP_MAY_RAISE}, /* SELF, arithmetic */
    {19, 19, STEP_SAFE},      /* NOT */
    {20, 20, STEP_MAY_RAISE}, /* LEN */
    {28, 28, STEP_CALL},
    {29, 29, STEP_TAIL_CALL},
    {30, 30, STEP_RETURN},
    {35, 35, STEP_SAFE}, /* CLOSE */
    {0},
};

/* Lua 5.3 has seven more operators than 5.2. */
enum { OP_NOT = VM_API == 502 ? 20 : 27 };

static const struct range lua52_ops[] = {
    {0, 1, STEP_SAFE},                /* MOVE, LOADK */
    {4, 5, STEP_SAFE},                /* LOADNIL, GETUPVAL */
    {6, 8, STEP_MAY_RAISE},           /* globals, GETTABLE */
    {9, 9, STEP_SAFE},                /* SETUPVAL */
    {10, 10, STEP_MAY_RAISE},         /* SETTABLE */
    {12, OP_NOT - 1, STEP_MAY_RAISE}, /* SELF, arithmetic */
    {OP_NOT, OP_NOT, STEP_SAFE},
    {OP_NOT + 1, OP_NOT + 1, STEP_MAY_RAISE}, /* LEN */
    {OP_NOT + 9, OP_NOT + 9, STEP_CALL},
    {OP_NOT + 10, OP_NOT + 10, STEP_TAIL_CALL},
    {OP_NOT + 11, OP_NOT + 11, STEP_RETURN},
    {0},
};

enum { FIRST_ARITHMETIC = 21, LAST_ARITHMETIC = 45 };

/* These have the same numbers in Lua 5.5. */
static const struct range lua54_ops[] = {
    {0, 3, STEP_SAFE},        /* MOVE, constants */
    {5, 5, STEP_SAFE},        /* LOADFALSE */
    {7, 10, STEP_SAFE},       /* LOADTRUE, LOADNIL, upvalues */
    {11, 18, STEP_MAY_RAISE}, /* reading and writing tables */
    {20, 20, STEP_MAY_RAISE}, /* SELF */
    {FIRST_ARITHMETIC, LAST_ARITHMETIC, STEP_MAY_RAISE},
    {49, 52, STEP_MAY_RAISE}, /* unary operators */
    {68, 68, STEP_CALL},
    {69, 69, STEP_TAIL_CALL},
    {70, 72, STEP_RETURN},
    {0},
};

enum step_kind lcg_step_kind(bool luajit, const uint32_t *instruction, uint8_t *width) {
    uint8_t op = *instruction & (luajit ? 0xff : VM_API >= 504 ? 0x7f : 0x3f);
    const struct range *range = luajit          ? luajit_ops
                                : VM_API == 501 ? lua51_ops
                                : VM_API < 504  ? lua52_ops
                                                : lua54_ops;
    *width = 1 + (VM_API >= 504 && op >= FIRST_ARITHMETIC && op <= LAST_ARITHMETIC);
    for (; range->kind != STEP_UNKNOWN && (op < range->first || op > range->last); range++) {
    }
    return range->kind == STEP_UNKNOWN ? STEP_LAST : range->kind;
}

const uint32_t *lcg_luajit_jump_target(const uint32_t *instruction) {
    enum { LAST_TEST = 15, FIRST_LOOP = 77, BIAS = 0x8000 };
    uint8_t op = *instruction & 0xff;
    if (op <= LAST_TEST || op == LJ_ITERN) { /* The next word has the jump. */
        instruction++;
    } else if (op != LJ_UCLO && op != LJ_ISNEXT && (op < FIRST_LOOP || op > LJ_JMP)) {
        return NULL;
    }
    return instruction + 1 + ((int32_t)(*instruction >> 16) - BIAS);
}
