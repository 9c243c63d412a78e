/* The checks that come before a recording is started or steered, from Lua or from C. */
#ifndef LCG_MODULE_STEERING_H
#define LCG_MODULE_STEERING_H

#include "module/holder.h"

#define ALREADY_STARTED "callgrind cannot start as it has already started."
#define BUSY_FORMAT "callgrind cannot %s %s."
#define NOT_STARTED_FORMAT "callgrind cannot %s as it has not started."

/* The profiler if a recording is under way, and else NULL. Raises no error. */
struct profiler *lcg_if_running(lua_State *L);

/* The rest raise an error if their check fails. */

/* No Lua code may run between this and the use of what it returns. `action` is for the message. */
struct profiler *lcg_check_running(lua_State *L, const char *action);

void lcg_check_idle(lua_State *L);

/*
 * Starts a recording unless one is under way. The finalizers that this may run all come before that
 * check. `table` is the index of the options, or 0. False, with the reason, if it cannot start.
 */
bool lcg_try_to_start(lua_State *L, const struct options *options, int table, struct error *error);

/* The same, but it raises that reason too. */
void lcg_start(lua_State *L, const struct options *options, int table);

#endif
