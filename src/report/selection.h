/* Which functions a report is about. */
#ifndef LCG_REPORT_SELECTION_H
#define LCG_REPORT_SELECTION_H

#include "report/top.h"

/* By function id, for the caller to free; only plain functions are set. NULL without memory. */
bool *lcg_select_functions(const struct summary *summary, const struct top_options *options);

#endif
