/* The few rows with which `run` and `exec` end. */
#ifndef LCG_REPORT_BRIEF_H
#define LCG_REPORT_BRIEF_H

#include "base/output.h"
#include "model/profile.h"

void lcg_report_briefly(struct output *out, const struct profile *profile, bool colour);

#endif
