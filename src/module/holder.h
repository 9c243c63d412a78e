/* What the module keeps in a Lua state's registry until it closes: above all, its profiler. */
#ifndef LCG_MODULE_HOLDER_H
#define LCG_MODULE_HOLDER_H

#include "record/profiler.h"

/* Keeps the module's own C functions out of profiles. False when memory runs out. */
typedef bool function_hider(struct profiler *profiler);

struct holder {
    struct profiler *profiler; /* NULL until it is first needed */
    function_hider *hide;
    void (*meet_host)(lua_State *L); /* called once the profiler is there */
    bool is_closed;
    bool host_ends_frames; /* so the program's own calls of `frame` do not */
    unsigned round;        /* of workers.h: the last that was seen */

    /* For `exec`. Once it has met the state, the subject is NULL only if that failed or waits. */
    bool is_met;
    struct subject *subject; /* valid until it is closed */

    /* For owner.h. */
    const char *displaced_owner; /* whose recording has made way for another owner's */
    const char *owner;           /* who records in the program's place, or NULL */
    bool told_of_owner;
    bool start_ignored;             /* so the stop that goes with it is ignored too, owner or not */
    bool stop_ignored;              /* and no recording of the program's has ended since */
    struct options ignored_options; /* of that start, without a file */
};

/* These two allocate nothing and raise no error. They give NULL if there is none. */
struct holder *lcg_holder_find(lua_State *L);
struct profiler *lcg_profiler_find(lua_State *L);

/* The rest may raise an error. */

/* Makes the holder, unless there is one. May run finalizers. */
void lcg_holder_make(lua_State *L, struct holder model);

struct holder *lcg_holder(lua_State *L);

/* Makes the profiler, unless there is one. May run finalizers. */
struct profiler *lcg_holder_profiler(lua_State *L);

/* Raises the message with no position in front. */
int lcg_raise(lua_State *L, const char *message);

#endif
