/* Adds profiles up. */
#ifndef LCG_MODEL_MERGE_H
#define LCG_MODEL_MERGE_H

#include "base/error.h"
#include "model/profile.h"

/* `sum` is new, or has the same events as `part` in any order. */
bool lcg_profile_merge(struct profile *sum, const struct profile *part, struct error *error);

#endif
