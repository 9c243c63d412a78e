/* Which source file of one profile is which of another, wherever the two checkouts lay. */
#ifndef LCG_MODEL_MATCH_FILES_H
#define LCG_MODEL_MATCH_FILES_H

#include "model/census.h"
#include "model/profile.h"

/* What something on one side is on the other. */
struct partner {
    uint32_t id; /* or NONE */
    bool guessed;
};

/* Fills in partners by string id, which must start as NONE. False when memory runs out. */
bool lcg_match_files(struct partner *const partners[SIDES],
                     const struct profile *const profiles[SIDES]);

#endif
