/*
 * What the sampler needs of LuaJIT's compiler: a check for requests on each line of compiled code,
 * and its events, which go to the log. Traces without the checks must be flushed, so for a program
 * that samples a part of each frame the watch stays on between its recordings.
 */
#ifndef LCG_RECORD_STATE_JIT_WATCH_H
#define LCG_RECORD_STATE_JIT_WATCH_H

#include "record/state/inlined.h"
#include "record/state/jit_log.h"

struct state;

struct jit_watch {
    bool is_on;
    bool sets_checks; /* else LuaJIT's own profiler does */
    bool is_attached;
    bool stays_attached;
    bool is_frequent; /* it has begun again soon after an end */
    uint64_t ended_at;
    int32_t programs_code_limit, raised_code_limit;

    bool follows_allocations; /* so traces get snapshots after them */
    struct snapshot_taker snapshots;
    struct inlined_functions inlined; /* are noted only then */

    bool is_program_flushing, lacked_code_memory;
    bool attempt_has_checks;
    const uint32_t *attempt_start;
    uint32_t attempt_instruction; /* as it was there, for a blacklisting changes it */
    struct jit_log log;
};

/* May raise an error, and run finalizers. */
void lcg_jit_watch_prepare(struct state *state, lua_State *L);

void lcg_jit_watch_begin(struct state *state, lua_State *L, bool sets_checks);
void lcg_jit_watch_end(struct state *state, lua_State *L, bool will_return);

/* Logs the events from now on, so that later recordings know why code was blacklisted. */
void lcg_jit_watch_stay_attached(struct state *state, lua_State *L);

/* After jit.attach: puts our handler back, in front of the program's. */
void lcg_jit_watch_reattach(struct state *state, lua_State *L);

#endif
