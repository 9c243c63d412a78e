/* Switches LuaJIT's compiler, and drops what it has made. */
#ifndef LCG_VM_COMPILER_H
#define LCG_VM_COMPILER_H

#include "vm/private/luajit_traces.h"
#include "vm/vm.h"

/* False when Lua has no memory to answer with. */
bool lcg_jit_ask(const struct vm *vm, lua_State *L, bool *on);

/* Compiled code stays, and still runs. Returns NULL, or why LuaJIT refused. */
const char *lcg_jit_set(const struct vm *vm, lua_State *L, bool on);

/* False in a finalizer, or when memory runs out. */
bool lcg_jit_flush_all(const struct vm *vm, lua_State *L);

/* Of the Lua function on top of the stack. False in a finalizer. Needs stepping to be proved. */
bool lcg_jit_flush_function(const struct vm *vm, lua_State *L);

/* Only for a host whose compiler is on, as a system may kill a process that makes machine code. */
struct traces lcg_jit_study(const struct vm *vm);

#endif
