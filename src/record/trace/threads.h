/*
 * Follows the program from coroutine to coroutine. The only sign of a switch is an event on
 * another thread. A coroutine's frames close when it yields, and open again under its next resumer.
 * Functions that return bool give false when memory runs out.
 */
#ifndef LCG_RECORD_TRACE_THREADS_H
#define LCG_RECORD_TRACE_THREADS_H

#include "record/trace/tracer.h"

/* Hooks L and the threads that wait for it, and opens all their frames; or L `alone`, and none. */
bool lcg_threads_begin(struct tracer *tracer, lua_State *L, bool alone);

/* Makes L the running thread. */
bool lcg_threads_switch(struct tracer *tracer, lua_State *L, const lua_Debug *event);

/* The running thread has a new label. The counts must be up to date. */
void lcg_threads_relabel(struct tracer *tracer);

/* Notes missed work if a hook has been taken from a thread that we know of. */
void lcg_threads_check_hooks(struct tracer *tracer);

/* Gives back the hooks of the active threads. The others do that when they next run. */
void lcg_threads_unhook(struct tracer *tracer);

/* Closes all frames and forgets all threads. Uses no Lua state. */
void lcg_threads_end(struct tracer *tracer);

/* Whether no call is under way but the host's own outermost one. */
bool lcg_threads_are_at_rest(const struct tracer *tracer);

#endif
