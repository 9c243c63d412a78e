/* What `run` and `exec` both do in an interpreter, from the bootstrap in LUA_INIT. May raise. */
#ifndef LCG_MODULE_BOOTSTRAP_H
#define LCG_MODULE_BOOTSTRAP_H

#include "vm/compat.h"

/* Does what the interpreter would have done without us. The variable may still be set aside. */
void lcg_run_users_init(lua_State *L, bool is_set_aside);

/* Calls `begin` from a hook, at the next call of a Lua function, which is the script's. */
void lcg_await_script(lua_State *L, void (*begin)(lua_State *L, void *data), void *data);

#endif
