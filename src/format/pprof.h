/* pprof's profile.proto, not compressed: its readers take that as well as gzip. */
#ifndef LCG_FORMAT_PPROF_H
#define LCG_FORMAT_PPROF_H

#include "format/format.h"

void lcg_write_pprof(struct output *out, const struct export *export);

#endif
