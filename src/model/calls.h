/* The cost spent under calls, counted once for each stack however deeply those calls nest. */
#ifndef LCG_MODEL_CALLS_H
#define LCG_MODEL_CALLS_H

#include "model/summary.h"

/* What tells one caller's calls apart. */
enum call_grouping { CALLS_BY_LINE = 1, CALLS_BY_CALLEE = 2, CALLS_BY_BOTH = 3 };

struct call_total {
    uint64_t calls, cost;
};

/*
 * Fills an empty table with a struct call_total for each struct call between plain functions. The
 * line or the callee is NONE if the grouping leaves it out. False when memory runs out.
 */
bool lcg_total_calls(struct table *totals, const struct summary *summary,
                     enum call_grouping grouping);

static inline struct call_total *lcg_call_total(const struct table *totals, uint32_t row) {
    return (struct call_total *)lcg_table_row(totals, row);
}

/* The same call under another grouping. */
static inline struct call lcg_group_call(struct call call, enum call_grouping grouping) {
    call.line = grouping & CALLS_BY_LINE ? call.line : NONE;
    call.callee = grouping & CALLS_BY_CALLEE ? call.callee : NONE;
    return call;
}

#endif
