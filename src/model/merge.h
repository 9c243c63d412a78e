/* Adds profiles up. */
#ifndef LCG_MODEL_MERGE_H
#define LCG_MODEL_MERGE_H

#include "base/error.h"
#include "model/profile.h"

/* `sum` is new, or has the same events as `part` in any order. */
bool lcg_profile_merge(struct profile *sum, const struct profile *part, struct error *error);

/* For parts of one recording, which are known to agree. */
void lcg_merge_unchecked(struct profile *sum, const struct profile *part);

/* Its first two steps. The events go only into a new profile. */
void lcg_copy_events(struct profile *sum, const struct profile *part);
void lcg_merge_header(struct profile *sum, const struct profile *part);

#endif
