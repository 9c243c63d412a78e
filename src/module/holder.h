/* A Lua state's one profiler, which lives in its registry until it closes. */
#ifndef LCG_MODULE_HOLDER_H
#define LCG_MODULE_HOLDER_H

#include "record/profiler.h"

struct holder {
    struct profiler *profiler; /* made at the first start */
    bool closed;
    const char *owner; /* who records in the program's place, or NULL */
    bool told_of_owner;
    bool start_ignored;             /* so the stop that goes with it is ignored too, owner or not */
    bool stop_ignored;              /* and no recording of the program's has ended since */
    struct options ignored_options; /* of that start, without their pointers */
};

/* These may raise an error. */
struct holder *lcg_holder(lua_State *L);

/* `hidden` ends in NULL. No profile shows the functions of its lists, even one in a last item. */
struct profiler *lcg_holder_profiler(lua_State *L, const luaL_Reg *const *hidden);

/* Raises the message with no position in front. */
int lcg_raise(lua_State *L, const char *message);

#endif
