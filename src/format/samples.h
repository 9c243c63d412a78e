/* A text dump with one record for each reading of the stack. */
#ifndef LCG_FORMAT_SAMPLES_H
#define LCG_FORMAT_SAMPLES_H

#include "base/output.h"
#include "model/profile.h"

void lcg_write_samples(struct output *out, const struct profile *profile);

#endif
