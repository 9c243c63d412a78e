/* Starts and stops sampling in a Lua state. A process has one sampler at a time. */
#ifndef LCG_RECORD_SAMPLER_H
#define LCG_RECORD_SAMPLER_H

#include "record/options.h"
#include "record/sampling.h"

/* Why sampling could not start now, or NULL. */
const char *lcg_sampler_obstacle(const struct sampler *sampler);

bool lcg_sampler_start(struct sampler *sampler, lua_State *L, struct graph *graph,
                       struct samples *samples, const struct options *options, struct error *error);

/* The timer runs on while it is paused, since LuaJIT drops all compiled code at each start. */
void lcg_sampler_pause(struct sampler *sampler);
void lcg_sampler_resume(struct sampler *sampler);

/* Notes what has been missed so far. With `may_abandon`, the process is about to die. */
void lcg_sampler_catch_up(struct sampler *sampler, bool may_abandon);

/* It must be paused. L is NULL at exit. Returns the doubts about what was added. */
unsigned lcg_sampler_stop(struct sampler *sampler, lua_State *L);

#endif
