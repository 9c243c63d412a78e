/* One event of a profile by function, with nodes such as `pcall <update>` added up by name. */
#ifndef LCG_MODEL_SUMMARY_H
#define LCG_MODEL_SUMMARY_H

#include "model/labels.h"

struct function_total {
    uint64_t calls, self, inclusive;
};

struct summary {
    const struct profile *profile;
    uint32_t event;
    uint64_t total;
    bool counts_calls; /* false for samples and diffs, where `calls` means nothing */

    /* By function id. Only functions that are their own `plain` have totals. */
    struct function_total *totals;
    struct labels labels; /* LABEL_WITH_FILE */

    /* Those functions but the root, by falling own cost, then by falling inclusive cost. */
    uint32_t *order;
    uint32_t count;
};

/* False when memory runs out. Free the summary either way. */
bool lcg_summarise(struct summary *summary, const struct profile *profile, uint32_t event);
void lcg_summary_free(struct summary *summary);

/* What the event counts, in the plural: "instructions", "bytes", or else its own name. */
const char *lcg_event_unit(const struct profile *profile, uint32_t event);

/* "trace", "sample", "diff", or for another tool's file "unknown". */
const char *lcg_profile_mode(const struct profile *profile);

bool lcg_profile_is_sampled(const struct profile *profile);

/* The interval that was asked for, such as "2 ms"; "mixed" after a merge of several; or NULL. */
const char *lcg_profile_interval(const struct profile *profile);

#endif
