/* What reports and the page say of samples: their time, their precision, and the frames that are no
 * functions. */
#ifndef LCG_REPORT_SAMPLING_H
#define LCG_REPORT_SAMPLING_H

#include "model/summary.h"
#include "report/figures.h"

/* Below this, chance alone often moves a count by more than a fifth. */
enum { ENOUGH_SAMPLES = 20 };
#define FEW_MARK "~"

static inline bool lcg_are_too_few(uint64_t samples) {
    return samples > 0 && samples < ENOUGH_SAMPLES;
}

/* The sum over the VM's states. */
uint64_t lcg_all_samples(const struct profile *profile);

/* Whether each sample stands for the same time, which the next needs. */
static inline bool lcg_has_one_period(const struct profile *profile) {
    return profile->periods.count == 1;
}

struct figure_text lcg_format_milliseconds(const struct profile *profile, uint64_t samples);

/* What a frame such as (collector) stands for, as a sentence. NULL for a real function. */
const char *lcg_meaning_of(const struct profile *profile, uint32_t function);

#endif
