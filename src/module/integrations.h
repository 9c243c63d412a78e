/* Loads the Lua source in src/module/lua, which ties the profiler to LÖVE and Neovim. */
#ifndef LCG_MODULE_INTEGRATIONS_H
#define LCG_MODULE_INTEGRATIONS_H

#include "vm/compat.h"

/* What that source may call, beside the module's functions. The list ends in a NULL name. */
extern const luaL_Reg lcg_integration_functions[];

/* The module's __index, which makes `love` and `neovim` on first use. */
int lcg_load_integration(lua_State *L);

/* In a packed LÖVE game, makes a copy of its source the root. May raise a memory error. */
void lcg_find_game_source(lua_State *L);

/* Whether package.preload has that name. May raise. */
bool lcg_is_preloaded(lua_State *L, const char *name);

/* Under `exec`, adds the line that the user of a host that we know would have. May raise. */
void lcg_meet_unchanged_host(lua_State *L);

#endif
