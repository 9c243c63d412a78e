/*
 * LuaJIT's profiler serves one state, flushes its traces at each start and stop, and has a timer of
 * its own. So we let it run on an empty state, which makes its callback ours, and ask any number of
 * real states for that callback by writing what its timer would write.
 */
#ifndef LCG_VM_PRIVATE_LUAJIT_PROFILER_H
#define LCG_VM_PRIVATE_LUAJIT_PROFILER_H

#include "vm/optional.h"
#include "vm/private/layout.h"

/* Needs a ticker. Returns NULL, or why it failed. Holds nest, and must have the same callback. */
const char *lcg_luajit_profiler_hold(const struct optional *optional, const struct layout *layout,
                                     profiler_callback *callback);
void lcg_luajit_profiler_release(const struct optional *optional);

/*
 * Starts it on a real state instead, with its own timer and a `mode` that has checks on each line.
 * Needs `knows_bytecode`. Returns whether lcg_luajit_set_checks works.
 */
bool lcg_luajit_profiler_start_timed(const struct optional *optional, lua_State *L,
                                     const char *mode, profiler_callback *callback);

/* Whether a hold has proved what the rest need. */
bool lcg_luajit_takes_requests(void);

/*
 * Makes the state call back before its next instruction. Each write is sound at any moment, so a
 * signal handler or another thread may ask. The VM may undo a request, which must then be repeated.
 */
void lcg_luajit_request(lua_State *L);

/* Compiled code leaves for the callback only where it was compiled with a check. */
enum checks { CHECKS_NONE = 0, CHECKS_ON_EACH_LINE = 'l' };

/* For the traces that are yet to be compiled. Returns what was set before. */
enum checks lcg_luajit_set_checks(lua_State *L, enum checks checks);

/* The kilobytes of machine code at which all traces are flushed. NULL if it is unknown. */
int32_t *lcg_luajit_code_limit(lua_State *L);

#endif
