/* Reads a profile in whichever format it has. */
#ifndef LCG_FORMAT_READ_H
#define LCG_FORMAT_READ_H

#include "format/lines.h"
#include "model/profile.h"

/*
 * Fills a new profile. On failure `lines` has the cause and the place. `may_be_cut` is set for a
 * file that ends in mid-line and has nothing to check it against.
 */
bool lcg_read_profile(struct lines *lines, struct profile *profile, bool *may_be_cut);

#endif
