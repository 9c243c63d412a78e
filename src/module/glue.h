/* Loads the Lua source in src/module/lua, which ties the profiler to LÖVE and Neovim. */
#ifndef LCG_MODULE_GLUE_H
#define LCG_MODULE_GLUE_H

#include "vm/compat.h"

/* What that source may call, beside the module's functions. The last item is lcg_glue_index. */
extern const luaL_Reg lcg_glue_functions[];

/* The module's __index, which makes `love` and `neovim` on first use. */
int lcg_glue_index(lua_State *L);

#endif
