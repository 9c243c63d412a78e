/* The Trace Event format, which Perfetto, Chrome's DevTools and the Firefox Profiler read. */
#ifndef LCG_FORMAT_CHROME_H
#define LCG_FORMAT_CHROME_H

#include "format/format.h"

/* The profile must have a timeline. */
void lcg_write_chrome(struct output *out, const struct export *export);

#endif
