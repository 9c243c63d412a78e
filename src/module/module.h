/* The Lua module `callgrind`, as the rest of this folder sees it. */
#ifndef LCG_MODULE_MODULE_H
#define LCG_MODULE_MODULE_H

#include "record/profiler.h"

#define ALREADY_STARTED "callgrind cannot start as it has already started."
#define BUSY_FORMAT "callgrind cannot %s %s."
#define NOT_STARTED_FORMAT "callgrind cannot %s as it has not started."

EXPORTED int luaopen_callgrind(lua_State *L);

/* The list ends in a NULL name. */
extern const luaL_Reg lcg_module_functions[];

/* The state's one profiler. May raise an error. */
struct profiler *lcg_module_profiler(lua_State *L);

/*
 * Starts a recording unless one is under way, which is an error. The finalizers that this may run
 * all come before that check. False, with the reason, if the recording cannot be started.
 */
bool lcg_module_start(lua_State *L, const struct options *options, struct error *error);

/*
 * Makes the program's own start and stop do nothing, but for one notice that names `owner`, which
 * must be a constant. A recording under way is the owner's. A NULL owner undoes this.
 */
void lcg_module_reserve(lua_State *L, const char *owner);

#endif
