/* What each opcode of LuaJIT and Lua 5.4 may do to the flow of control. */
#include "vm/private/luajit_ops.h"
#include "vm/private/stepping.h"

struct range {
    uint8_t first, last;
    enum step_kind kind;
};

/* Whatever is not listed ends a run, which is never wrong. */
static const struct range luajit[] = {
    {16, 17, STEP_MAY_RAISE}, /* ISTYPE, ISNUM */
    {18, 19, STEP_SAFE},      /* MOV, NOT */
    {20, 38, STEP_MAY_RAISE}, /* UNM, LEN, arithmetic, CAT */
    {39, 49, STEP_SAFE},      /* constants, upvalues */
    {51, 64, STEP_MAY_RAISE}, /* making functions and tables, reading and writing tables */
    {LJ_CALLMT, LJ_CALLT, STEP_TAIL_CALL},
    {73, 76, STEP_RETURN},
    {85, 86, STEP_SAFE}, /* LOOP, which only marks the spot */
};

enum { FIRST_ARITHMETIC = 21, LAST_ARITHMETIC = 45 };

static const struct range lua54[] = {
    {0, 3, STEP_SAFE},        /* MOVE, constants */
    {5, 5, STEP_SAFE},        /* LOADFALSE */
    {7, 10, STEP_SAFE},       /* LOADTRUE, LOADNIL, upvalues */
    {11, 18, STEP_MAY_RAISE}, /* reading and writing tables */
    {20, 20, STEP_MAY_RAISE}, /* SELF */
    {FIRST_ARITHMETIC, LAST_ARITHMETIC, STEP_MAY_RAISE},
    {49, 52, STEP_MAY_RAISE}, /* unary operators */
};

enum step_kind lcg_step_kind(const uint32_t *instruction, uint8_t *width) {
    uint8_t op = *instruction & (STEPS_LUAJIT ? 0xff : 0x7f);
    const struct range *ranges = STEPS_LUAJIT ? luajit : lua54;
    *width = 1 + (!STEPS_LUAJIT && op >= FIRST_ARITHMETIC && op <= LAST_ARITHMETIC);
    for (size_t at = 0; at < (STEPS_LUAJIT ? COUNT_OF(luajit) : COUNT_OF(lua54)); at++) {
        if (op >= ranges[at].first && op <= ranges[at].last) {
            return ranges[at].kind;
        }
    }
    return STEP_LAST;
}
