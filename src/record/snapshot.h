/* Copies a graph into the profile model. Uses no Lua state. */
#ifndef LCG_RECORD_SNAPSHOT_H
#define LCG_RECORD_SNAPSHOT_H

#include "model/profile.h"
#include "record/graph.h"
#include "record/samples.h"

/* Every routine must have its name, and the profile an event for each of the counters.
 * `samples` is NULL for a traced graph. */
void lcg_snapshot(struct profile *profile, const struct graph *graph, const struct chunks *chunks,
                  unsigned counters, const struct samples *samples);

#endif
