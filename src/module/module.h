/* The entry points of the Lua module `callgrind`. */
#ifndef LCG_MODULE_MODULE_H
#define LCG_MODULE_MODULE_H

#include "vm/compat.h"

EXPORTED int luaopen_callgrind(lua_State *L);

/* Makes what the module needs in a Lua state, unless it has that. May raise, and run finalizers. */
void lcg_module_attach(lua_State *L);

/* Makes the program's own `require` get this copy of the module. False without that library. */
bool lcg_preload_module(lua_State *L);

#endif
