/*
 * The private state of LuaJIT's profiler, of which a process has one. Our ticks call its signal
 * handler, which crashes unless the profiler is running, and the API cannot tell whether it is.
 */
#ifndef LCG_VM_PRIVATE_LUAJIT_PROFILER_H
#define LCG_VM_PRIVATE_LUAJIT_PROFILER_H

#include "vm/optional.h"
#include "vm/private/layout.h"

/*
 * Looks for that state while the profiler runs in `scratch` with this callback and data. `handler`
 * is the address of its signal handler. What is found is kept for the whole process.
 */
void lcg_luajit_profiler_locate(const struct layout *layout, lua_State *scratch, uintptr_t handler,
                                profiler_callback *callback, const void *data);

bool lcg_luajit_profiler_is_located(void);

/* The callback of the running profiler, or 0 if it is stopped or not located. Safe in a handler. */
uintptr_t lcg_luajit_profiler_callback(void);

#endif
