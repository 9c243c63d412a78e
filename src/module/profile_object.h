/* A profile as Lua code sees it. */
#ifndef LCG_MODULE_PROFILE_OBJECT_H
#define LCG_MODULE_PROFILE_OBJECT_H

#include "record/profiler.h"

/* The list ends in a NULL name, beside the function that does their work. */
extern const luaL_Reg lcg_profile_methods[];

/* Makes what the next needs. May raise an error, and run finalizers. */
void lcg_prepare_profiles(lua_State *L);

/*
 * Pushes the recording's profile as it is now, or a live one if it accumulates. May raise an error.
 * Finalizers, which may free the recording, run only once it has been copied.
 */
void lcg_push_profile(lua_State *L, struct recording *recording);

/*
 * For a recording of the program's that was ignored: pushes a live profile of the `owned` one. If
 * that lacks something which these options ask for, it is an empty profile that has it.
 */
void lcg_push_owners_profile(lua_State *L, const struct options *asked);

#endif
