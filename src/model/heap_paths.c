/* The profiler's path has no others below it, so its costs are in rows of its own. */
#include "model/heap_paths.h"

#include "base/text.h"

static bool is_profiler(const struct profile *profile, uint32_t function) {
    return lcg_equal(lcg_text(profile, profile->functions.items[function].name), STEP_PROFILER);
}

void lcg_leave_out_profiler(struct profile *profile) {
    size_t size = profile->event_count * sizeof(uint64_t);
    if (!lcg_is_heap(profile)) {
        return;
    }
    for (uint32_t row = 0; row < profile->lines.count; row++) {
        uint64_t *costs = lcg_table_row(&profile->lines, row);
        bool is_own = is_profiler(profile, lcg_line_at(profile, row).function);
        for (uint32_t event = 0; is_own && event < profile->event_count; event++) {
            profile->totals[event] -= costs[event];
            costs[event] = 0;
        }
    }
    for (uint32_t row = 0; row < profile->edges.count; row++) {
        if (is_profiler(profile, lcg_edge_at(profile, row).callee)) {
            memset(lcg_table_row(&profile->edges, row) + EDGE_COSTS, 0, size);
        }
    }
    for (uint32_t node = 0; node < profile->stacks.count; node++) {
        if (is_profiler(profile, lcg_stack_at(profile, node).function)) {
            memset(lcg_table_row(&profile->stacks, node), 0, size);
        }
    }
}
