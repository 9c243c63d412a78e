/* Finds the keys that exactly one thing has on each of two sides. */
#ifndef LCG_MODEL_CENSUS_H
#define LCG_MODEL_CENSUS_H

#include "base/table.h"

enum side { OLD, NEW, SIDES };

/* The key of a table that holds something for one thing of each side. */
struct pair {
    uint32_t ids[SIDES];
};

/* All zeroes is an empty census. */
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
