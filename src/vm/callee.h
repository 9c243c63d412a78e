/*
 * LuaJIT can stop only between instructions, when a C function has already returned, and a tail
 * call leaves no trace. This works out what an instruction called, from the way that it found its
 * callee. It needs `knows_bytecode`, runs no metamethod and allocates nothing.
 */
#ifndef LCG_VM_CALLEE_H
#define LCG_VM_CALLEE_H

#include "vm/anchors.h"

/* A function, which is on top of the helper's stack, and one of its instructions. */
struct call_site {
    const struct vm *vm;
    lua_State *helper;
    const uint32_t *instruction;
    lua_State *thread; /* these two give its locals, or are NULL */
    lua_Debug *frame;
};

bool lcg_is_call(const uint32_t *instruction); /* other than a tail call */

/*
 * Pushes the callee on the helper, or nil if it cannot be told. Returns the name of a function that
 * is called through the FFI, if that is known, and else NULL.
 */
const char *lcg_push_callee(const struct call_site *site);

/* The same, for a caller that has other evidence: the variable may have changed during the call. */
void lcg_push_likely_callee(const struct call_site *site);

/*
 * The name of the FFI function that is called on the line from that instruction on. NULL if there
 * is none, or if anything else there may call native code.
 */
const char *lcg_only_foreign_call(struct call_site site);

/*
 * Sets `instruction` to the tail call by which the function must have gone to the C function with
 * this value, which may be NULL. Where several could have, it is NULL. False if none could.
 */
bool lcg_find_tail_call(struct call_site *site, const void *value);

#endif
