/* Adds up the edges of a function's nodes, and applies the profile's corrections to the sums. */
#include "model/calls.h"

static bool add_edges(struct table *totals, const struct summary *summary,
                      enum call_grouping grouping) {
    const struct profile *profile = summary->profile;
    const struct function *functions = profile->functions.items;
    for (uint32_t row = 0; row < profile->edges.count; row++) {
        struct call edge = lcg_edge_at(profile, row);
        const uint64_t *values = lcg_table_row(&profile->edges, row);
        struct call call = {functions[edge.caller].plain,
                            grouping & CALLS_BY_LINE ? edge.file : functions[edge.caller].file,
                            edge.line, functions[edge.callee].plain};
        call = lcg_group_call(call, grouping);
        uint32_t sum = lcg_table_add(totals, NAMED_KEY(call));
        if (sum == NONE) {
            return false;
        }
        lcg_add_up(&lcg_call_total(totals, sum)->calls, values[EDGE_CALLS]);
        /* Other tools count a call of a function by itself again at each depth. */
        lcg_add_up(&lcg_call_total(totals, sum)->cost,
                   edge.caller == edge.callee ? 0 : values[EDGE_COSTS + summary->event]);
    }
    return true;
}

static void correct(struct table *totals, const struct summary *summary, bool is_omitted) {
    const struct profile *profile = summary->profile;
    for (uint32_t row = 0; row < profile->corrections.count; row++) {
        struct correction correction = lcg_correction_at(profile, row);
        struct call call = {correction.caller, profile->functions.items[correction.caller].file,
                            correction.line, correction.callee};
        uint32_t sum = lcg_table_find(totals, NAMED_KEY(call));
        if (sum != NONE && correction.is_omitted == is_omitted) {
            uint64_t *cost = &lcg_call_total(totals, sum)->cost;
            uint64_t amount = lcg_table_row(&profile->corrections, row)[summary->event];
            *cost =
                is_omitted ? *cost + MIN(amount, UINT64_MAX - *cost) : *cost - MIN(amount, *cost);
        }
    }
}

/* Files with no corrections can count a cost twice, but no call outweighs its function. */
static void bound(struct table *totals, const struct summary *summary) {
    for (uint32_t row = 0; row < totals->count; row++) {
        struct call call = KEY_AT(struct call, totals, row);
        uint32_t function = call.callee == NONE ? call.caller : call.callee;
        uint64_t *cost = &lcg_call_total(totals, row)->cost;
        *cost = MIN(*cost, summary->totals[function].inclusive);
    }
}

bool lcg_total_calls(struct table *totals, const struct summary *summary,
                     enum call_grouping grouping) {
    totals->width = sizeof(struct call_total) / sizeof(uint64_t);
    if (!add_edges(totals, summary, grouping)) {
        return false;
    }
    correct(totals, summary, true);
    correct(totals, summary, false);
    bound(totals, summary);
    return true;
}
