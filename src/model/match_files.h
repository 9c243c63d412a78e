/* Which source file of one profile is which of another, wherever the two checkouts lay. */
#ifndef LCG_MODEL_MATCH_FILES_H
#define LCG_MODEL_MATCH_FILES_H

#include "model/profile.h"

enum side { OLD, NEW, SIDES };

/* What something on one side is on the other. */
struct partner {
    uint32_t id; /* or NONE */
    bool guessed;
};

/* Fills in partners by string id, which must start as NONE. False when memory runs out. */
bool lcg_match_files(struct partner *const partners[SIDES],
                     const struct profile *const profiles[SIDES]);

/* Finds the keys that exactly one thing has on each side. All zeroes is an empty census. */
struct census {
    struct table table;
    bool failed;
};

void lcg_census_add(struct census *census, struct key key, enum side side, uint32_t id);

/* Whether the key in this row of the table is such a key, and then whose it is. */
bool lcg_census_pair(const struct census *census, uint32_t row, uint32_t ids[SIDES]);

/* Frees it. False if memory ran out along the way. */
bool lcg_census_end(struct census *census);

#endif
