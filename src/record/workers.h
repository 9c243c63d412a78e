/*
 * Lets the Lua states of other threads join one sampled recording, each on its own track. No thread
 * can start a recording in another, so the *leader* only opens a *round*, and each *worker* asks
 * now and then whether there is one. A process has one leader.
 */
#ifndef LCG_RECORD_WORKERS_H
#define LCG_RECORD_WORKERS_H

#include "record/profiler.h"

/* Opens a round for the recording under way. */
void lcg_workers_call(struct profiler *leader);

/* What they have so far goes into its profiles from now on. Without a round it does nothing. */
void lcg_workers_gather(struct profiler *leader);

void lcg_workers_dismiss(void);

/* The number of the round that is open, or 0. */
unsigned lcg_workers_round(void);

/* The options with which a worker should start in it. */
struct options lcg_workers_options(void);

/* Makes the recording under way a part of that round. False when memory runs out. */
bool lcg_worker_join(struct profiler *worker, unsigned round, const char *name);

/* Whether the recording under way is such a part. */
bool lcg_worker_has_joined(const struct profiler *worker);

#endif
