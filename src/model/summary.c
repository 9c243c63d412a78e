/* Adds up each function's own cost, calls and inclusive cost, with recursion counted once. */
#include "model/summary.h"

#include <stdlib.h>

#include "model/cycles.h"

static struct function_total *total_of(const struct summary *summary, uint32_t function) {
    return &summary->totals[summary->profile->functions.items[function].plain];
}

static uint64_t edge_cost(const struct summary *summary, uint32_t row) {
    return lcg_table_row(&summary->profile->edges, row)[EDGE_COSTS + summary->event];
}

/* In our own files the edges into a function's outermost frames say it all. */
static void add_up_calls(struct summary *summary) {
    const struct profile *profile = summary->profile;
    for (uint32_t row = 0; row < profile->edges.count; row++) {
        uint32_t callee = lcg_edge_at(profile, row).callee;
        if (profile->functions.items[callee].level == 0) {
            lcg_add_up(&total_of(summary, callee)->inclusive, edge_cost(summary, row));
        }
    }
    for (uint32_t row = 0; row < profile->nested.count; row++) {
        struct function_total *total = total_of(summary, lcg_nested_at(profile, row));
        total->inclusive -=
            MIN(total->inclusive, lcg_table_row(&profile->nested, row)[summary->event]);
    }
}

/* Other tools count a recursive call again. No function costs more than its whole cycle. */
static bool add_up_callees(struct summary *summary) {
    const struct profile *profile = summary->profile;
    uint32_t *groups = lcg_find_cycles(profile);
    uint64_t *limits = lcg_array_new(profile->functions.count, sizeof *limits);
    bool ok = groups && limits;
    for (uint32_t row = 0; ok && row < profile->edges.count; row++) {
        struct call edge = lcg_edge_at(profile, row);
        lcg_add_up(&total_of(summary, edge.caller)->inclusive,
                   edge.caller != edge.callee ? edge_cost(summary, row) : 0);
        lcg_add_up(&limits[groups[edge.caller]],
                   groups[edge.caller] != groups[edge.callee] ? edge_cost(summary, row) : 0);
    }
    for (uint32_t id = 0; ok && id < profile->functions.count; id++) {
        lcg_add_up(&summary->totals[id].inclusive, summary->totals[id].self);
        lcg_add_up(&limits[groups[id]], summary->totals[id].self);
    }
    for (uint32_t id = 0; ok && id < profile->functions.count; id++) {
        summary->totals[id].inclusive = MIN(summary->totals[id].inclusive, limits[groups[id]]);
    }
    free(groups);
    free(limits);
    return ok;
}

static int compare_costs(const void *context, uint32_t a, uint32_t b) {
    const struct summary *summary = context;
    const struct function_total *x = &summary->totals[a], *y = &summary->totals[b];
    int order = COMPARE(y->self, x->self);
    order = order ? order : COMPARE(y->inclusive, x->inclusive);
    return order ? order : COMPARE(summary->labels.rank[a], summary->labels.rank[b]);
}

bool lcg_summarise(struct summary *summary, const struct profile *profile, uint32_t event) {
    uint32_t count = profile->functions.count;
    *summary =
        (struct summary){.profile = profile, .event = event, .total = profile->totals[event]};
    summary->totals = lcg_array_new(count, sizeof *summary->totals);
    if (!summary->totals || !lcg_labels_make(&summary->labels, profile, LABEL_WITH_FILE)) {
        return false;
    }
    for (uint32_t row = 0; row < profile->lines.count; row++) {
        total_of(summary, lcg_line_at(profile, row).function)->self +=
            lcg_table_row(&profile->lines, row)[event];
    }
    for (uint32_t row = 0; row < profile->edges.count; row++) {
        lcg_add_up(&total_of(summary, lcg_edge_at(profile, row).callee)->calls,
                   lcg_table_row(&profile->edges, row)[EDGE_CALLS]);
    }
    if (lcg_profile_has_root(profile)) {
        add_up_calls(summary);
    } else if (!add_up_callees(summary)) {
        return false;
    }
    for (uint32_t id = 0; id < count; id++) {
        struct function_total *total = &summary->totals[id];
        total->inclusive = MAX(total->self, MIN(total->inclusive, summary->total));
    }
    summary->order = lcg_sorted_ids(count, compare_costs, summary);
    for (uint32_t at = 0; summary->order && at < count; at++) {
        uint32_t id = summary->order[at];
        if (profile->functions.items[id].plain == id && !lcg_profile_is_root(profile, id)) {
            summary->order[summary->count++] = id;
        }
    }
    return summary->order != NULL;
}

void lcg_summary_free(struct summary *summary) {
    free(summary->totals);
    free(summary->order);
    lcg_labels_free(&summary->labels);
    *summary = (struct summary){0};
}
