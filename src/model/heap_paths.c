/* The profiler's path has no others below it, so its costs are in rows of its own. */
#include "model/heap_paths.h"

#include "base/text.h"

static bool is_upkeep(const struct profile *profile, uint32_t function) {
    const char *path = lcg_text(profile, profile->functions.items[function].name);
    return lcg_equal(path, STEP_PROFILER) || lcg_equal(path, STEP_VM);
}

/* Only `(root)` leads to a root. What lies below that stays in the edge. */
static void take_from_edge(struct profile *profile, uint32_t root, const uint64_t *own) {
    for (uint32_t row = 0; row < profile->edges.count; row++) {
        uint64_t *costs = lcg_table_row(&profile->edges, row) + EDGE_COSTS;
        bool leads_there = lcg_edge_at(profile, row).callee == root;
        for (uint32_t event = 0; leads_there && event < profile->event_count; event++) {
            costs[event] -= MIN(costs[event], own[event]);
        }
    }
}

static void leave_out(struct profile *profile, uint32_t root) {
    uint64_t own[MAX_EVENTS] = {0};
    for (uint32_t row = 0; row < profile->lines.count; row++) {
        uint64_t *costs = lcg_table_row(&profile->lines, row);
        bool is_own = lcg_line_at(profile, row).function == root;
        for (uint32_t event = 0; is_own && event < profile->event_count; event++) {
            own[event] += costs[event];
            profile->totals[event] -= costs[event];
            costs[event] = 0;
        }
    }
    take_from_edge(profile, root, own);
    for (uint32_t node = 0; node < profile->stacks.count; node++) {
        if (lcg_stack_at(profile, node).function == root) {
            memset(lcg_table_row(&profile->stacks, node), 0, profile->event_count * sizeof *own);
        }
    }
}

void lcg_leave_out_upkeep(struct profile *profile) {
    enum { ROOTS = 2 };
    uint32_t found = 0;
    for (uint32_t id = 0; lcg_is_heap(profile) && found < ROOTS && id < profile->functions.count;
         id++) {
        if (is_upkeep(profile, id)) {
            leave_out(profile, id);
            found++;
        }
    }
}
