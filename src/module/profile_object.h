/* A profile as Lua code sees it. */
#ifndef LCG_MODULE_PROFILE_OBJECT_H
#define LCG_MODULE_PROFILE_OBJECT_H

#include "record/profiler.h"

/* The list ends in a NULL name, beside the function that does their work. */
extern const luaL_Reg lcg_profile_methods[];

/* Pushes the recording's profile as it is now, or a live one if it accumulates. May raise. */
void lcg_push_profile(lua_State *L, struct recording *recording);

#endif
