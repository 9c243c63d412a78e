/*
 * Where a function's instructions lie, and their lines. Nothing here may be used unless
 * lcg_bytecode_probe has returned true. A prototype is what lcg_prototype gives.
 */
#ifndef LCG_VM_PRIVATE_BYTECODE_H
#define LCG_VM_PRIVATE_BYTECODE_H

#include "vm/private/stepping.h"

/* Needs stepping to be proved. May raise an error in `scratch`. */
bool lcg_bytecode_probe(const struct layout *layout, lua_State *scratch, bool luajit);

struct code_range {
    const uint32_t *start, *end;
};

/* Without the header of a LuaJIT function. */
struct code_range lcg_code_of(bool luajit, const void *prototype);

/* NULL for an instruction that does not jump. */
const uint32_t *lcg_jump_target(bool luajit, const uint32_t *instruction);
bool lcg_is_jump_target(bool luajit, struct code_range code, const uint32_t *instruction);

/* For Lua 5.1 to 5.5: the line that the frame would be on at that instruction. */
int lcg_lua_line(lua_State *thread, lua_Debug *frame, const uint32_t *instruction);

/* For Lua 5.4 and 5.5: the same for a function that has no frame. */
int lcg_lua_line_in(const void *prototype, const uint32_t *instruction);

/* For Lua 5.1 to 5.5: pushes a Lua function that is alive, by its address. */
void lcg_push_lua_function(lua_State *L, const void *closure);

/* The rest are for LuaJIT. */

int lcg_luajit_line(const void *prototype, const uint32_t *instruction);

/* Pushes a string constant, and runs no collector. */
void lcg_luajit_push_constant(lua_State *L, const void *prototype, unsigned index);

struct line_range {
    uint32_t first, last;
};

/* Of the loop that this instruction closes or opens, and for any other of the whole function. */
struct line_range lcg_luajit_loop_lines(const void *prototype, const uint32_t *instruction);

/* Whether the program has turned the compiler off for this function. */
bool lcg_luajit_is_excluded(const void *prototype);

/* The first line of a blacklisted loop around that line, or of a blacklisted function; or 0. */
uint32_t lcg_luajit_blacklisted_at(const void *prototype, uint32_t line);

#endif
