/* Starts and stops exact counting in a Lua state. */
#ifndef LCG_RECORD_TRACER_H
#define LCG_RECORD_TRACER_H

#include "base/error.h"
#include "record/options.h"
#include "record/tracing.h"

/* The tracer must be all zeroes. May raise an error. */
void lcg_tracer_init(struct tracer *tracer, lua_State *L, struct catalog *catalog,
                     struct scan *scan);

/* Adds to the graph from now on. After a failure nothing has changed. */
bool lcg_tracer_start(struct tracer *tracer, lua_State *L, struct graph *graph,
                      const struct options *options, bool after_pause, struct error *error);

/* Whether the latest start chose the fast way of counting. */
bool lcg_tracer_steps(const struct tracer *tracer);

/*
 * These two bring the graph up to date, and return the doubts about what was added. L is NULL where
 * Lua may not be used, as at exit. In a pause the JIT stays off.
 */
unsigned lcg_tracer_flush(struct tracer *tracer, lua_State *L);
unsigned lcg_tracer_pause(struct tracer *tracer, lua_State *L);

void lcg_tracer_release_jit(struct tracer *tracer, lua_State *L);

void lcg_tracer_free(struct tracer *tracer, lua_State *L);

#endif
