/* What a reader of a sampled profile should know first, and what to try next. */
#ifndef LCG_REPORT_HINTS_H
#define LCG_REPORT_HINTS_H

#include "model/profile.h"

typedef void hint_taker(void *context, const char *hint);

/* False when memory runs out. */
bool lcg_list_hints(const struct profile *profile, hint_taker *take, void *context);

#endif
