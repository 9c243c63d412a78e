/* speedscope's own format: one profile of its sampled type for each event. */
#ifndef LCG_FORMAT_SPEEDSCOPE_H
#define LCG_FORMAT_SPEEDSCOPE_H

#include "format/format.h"

void lcg_write_speedscope(struct output *out, const struct export *export);

#endif
