/*
 * A profile as Lua code sees it. The object of a finished recording owns its profile. A *live* one,
 * of a recording that accumulates or is the owner's, asks that recording each time.
 */
#ifndef LCG_MODULE_PROFILE_OBJECT_H
#define LCG_MODULE_PROFILE_OBJECT_H

#include "model/stacks.h"
#include "record/frames.h"
#include "report/source_search.h"
#include "report/top_layout.h"

/* All of these may raise an error. */

/* Makes what the rest need, unless it is there. May run finalizers. */
void lcg_open_profiles(lua_State *L, const luaL_Reg *methods);

/* Finalizers, which may free the recording, run only once these two have no more use for it. */
void lcg_push_profile(lua_State *L, struct recording *recording);
void lcg_push_excerpt(lua_State *L, struct recording *recording, struct excerpt excerpt);

/* For a recording of the program's that was ignored: see lcg_hold_owned_profile. */
void lcg_push_owners_profile(lua_State *L, const struct options *asked);

/* Pushes the object of a heap profile, and returns the place for a hold on that profile. */
const struct profile **lcg_push_heap_profile(lua_State *L);

/*
 * Puts a packed object in the place of that one, on top of the stack. An object that is made as the
 * state closes is never finalized, and a finalizer cannot tell whether that is so.
 */
void lcg_pack_heap_profile(lua_State *L);

/* Its finalizer, which profiles must hide. */
int lcg_drop_heap_profile(lua_State *L);

/* The table of methods, as lua_topointer gives it. */
const void *lcg_profile_class(lua_State *L);

/* What a method holds while it pushes its results. It is freed whatever error that raises. */
struct work {
    void (*perform)(lua_State *L, struct work *work); /* pushes one value */
    const struct profile *profile;
    struct export_options options; /* every method takes its event from here */
    struct top_options top;
    const char *file;

    const struct profile *held;
    struct summary summary;
    struct top gathered;
    struct ranked_stacks stacks;
    struct source_finder finder;
    struct source_search search;
    struct output text;
    char *path;
    struct error error;
};

/* Does the work on the profile that is the first argument. Returns 1, for the value pushed. */
int lcg_work_on_self(lua_State *L, struct work *work);

/* The C function that the work runs in, which profiles must hide. */
int lcg_perform_work(lua_State *L);

/* Raises the failure, unless it is NULL. */
void lcg_check_work(lua_State *L, const char *failure);

#endif
