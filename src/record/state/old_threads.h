/*
 * Lua 5.1 to 5.5 hook each coroutine by itself. Where a host's lua_resume cannot be intercepted,
 * the coroutines that are older than a recording have to be found in the heap.
 */
#ifndef LCG_RECORD_STATE_OLD_THREADS_H
#define LCG_RECORD_STATE_OLD_THREADS_H

#include "record/state/state.h"

/* After lcg_hooks_begin. Returns bits by enum warning_kind. */
unsigned lcg_hook_old_threads(struct state *state, lua_State *L);

#endif
