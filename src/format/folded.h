/* Folded stacks: "outer;inner 12" on each line, as flamegraph.pl reads them. */
#ifndef LCG_FORMAT_FOLDED_H
#define LCG_FORMAT_FOLDED_H

#include "base/output.h"
#include "format/lines.h"
#include "model/profile.h"

/* False after rejecting a line. The profile may have failed either way. */
bool lcg_read_folded(struct lines *lines, struct profile *profile);

/* Sorted, with one line for each stack that has a cost in that event. */
void lcg_write_folded(struct output *out, const struct profile *profile, uint32_t event);

#endif
