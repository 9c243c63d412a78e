/*
 * Signals under `lua-callgrind run`. The interpreter's own answer to SIGINT would remove our hook,
 * and other signals would kill the process before the profile is written.
 */
#ifndef LCG_MODULE_INTERRUPT_H
#define LCG_MODULE_INTERRUPT_H

#include "record/profiler.h"

/* L is the main thread. Lasts until lcg_signals_hold; the recording's end must release them. */
void lcg_interrupt_watch(struct profiler *profiler, lua_State *L);

#endif
