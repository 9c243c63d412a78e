/*
 * What a profiler does unasked: it ends the periods of `every`, and carries its recordings on in a
 * forked child. A chore is done at a safe point, or by the minder if the state stays idle.
 */
#ifndef LCG_RECORD_CHORES_H
#define LCG_RECORD_CHORES_H

#include "record/life_cycle.h"

/* The state's `do_chores`. */
void lcg_chores_at_safe_point(struct state *state, lua_State *L);

/* Those of its exit handler. */
uint64_t lcg_next_chore(void *profiler);
void lcg_chores_for_idle_state(void *profiler);
void lcg_chores_after_fork(void *profiler);

#endif
