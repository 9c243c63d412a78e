/* Which function of an old profile is which of a new one. Doubt is recorded, never hidden. */
#ifndef LCG_MODEL_MATCH_H
#define LCG_MODEL_MATCH_H

#include "model/match_files.h"
#include "model/summary.h"

struct match {
    struct partner *files[SIDES];     /* by string id */
    struct partner *functions[SIDES]; /* by function id; look a node up by its `plain` */
};

/* False when memory runs out. Free the match either way. */
bool lcg_match(struct match *match, const struct summary summaries[SIDES]);
void lcg_match_free(struct match *match);

/* A number for a file that is equal on the two sides exactly if the files are partners. */
uint32_t lcg_match_file_key(const struct match *match, enum side side, uint32_t file);

#endif
