/* The Lua module `callgrind`, as the rest of this folder sees it. */
#ifndef LCG_MODULE_MODULE_H
#define LCG_MODULE_MODULE_H

#include "record/profiler.h"

#define ALREADY_STARTED "callgrind cannot start as it has already started."
#define NOT_STARTED_FORMAT "callgrind cannot %s as it has not started."

EXPORTED int luaopen_callgrind(lua_State *L);

/* The list ends in a NULL name. */
extern const luaL_Reg lcg_module_functions[];

/* The state's one profiler. May raise an error. */
struct profiler *lcg_module_profiler(lua_State *L);

/*
 * Makes the program's own start and stop do nothing, but for one notice that names `owner`, which
 * must be a constant. Its stop returns `file`. A NULL owner undoes this.
 */
void lcg_module_reserve(lua_State *L, const char *owner, const char *file);

#endif
