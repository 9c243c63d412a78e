/* One event of a profile by function, with nodes such as `pcall <f>` and `f'2` added up. */
#ifndef LCG_MODEL_SUMMARY_H
#define LCG_MODEL_SUMMARY_H

#include "model/header.h"
#include "model/labels.h"

struct function_total {
    uint64_t calls, self, inclusive;
};

struct summary {
    const struct profile *profile;
    uint32_t event;
    uint64_t total;

    /* By function id. Only functions that are their own `plain` have totals. */
    struct function_total *totals;
    struct labels labels; /* LABEL_WITH_FILE */

    /* Those functions but the root, by falling own cost, then by falling inclusive cost. */
    uint32_t *order;
    uint32_t count;
};

/* Stops at the greatest number, since other tools' edges can hold anything. */
static inline void lcg_add_up(uint64_t *sum, uint64_t value) {
    *sum += MIN(value, UINT64_MAX - *sum);
}

static inline enum unit lcg_summary_unit(const struct summary *summary) {
    return summary->profile->events[summary->event].unit;
}

/* False when memory runs out. Free the summary either way. */
bool lcg_summarise(struct summary *summary, const struct profile *profile, uint32_t event);
void lcg_summary_free(struct summary *summary);

#endif
