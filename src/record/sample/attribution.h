/* Turns a safe point into samples: stores the stack that its ticks had. */
#ifndef LCG_RECORD_SAMPLE_ATTRIBUTION_H
#define LCG_RECORD_SAMPLE_ATTRIBUTION_H

#include "record/sample/sampler.h"

void lcg_attribute_ticks(struct sampler *sampler, const struct safe_point *point);

#endif
