/* Copies a store into the profile model. Uses no Lua state. */
#ifndef LCG_RECORD_STORE_SNAPSHOT_H
#define LCG_RECORD_STORE_SNAPSHOT_H

#include "record/store/store.h"

/* Every routine must have its name, and the profile its mode and an event for each column. */
void lcg_snapshot(struct profile *profile, const struct store *store, const struct state *state,
                  struct entry_span entries);

#endif
