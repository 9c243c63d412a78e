/* The costs of a line, a call or a stack: one column for each event. */
#ifndef LCG_RECORD_STORE_COSTS_H
#define LCG_RECORD_STORE_COSTS_H

#include "options/options.h"

/* The tracer's columns are those of enum counter. Other recorders use them from the first on. */
struct costs {
    uint64_t of[COUNTER_COUNT];
};

ALWAYS_INLINE void lcg_add_costs(struct costs *sum, const struct costs *costs) {
    for (int column = 0; column < COUNTER_COUNT; column++) {
        sum->of[column] += costs->of[column];
    }
}

ALWAYS_INLINE void lcg_add_difference(struct costs *sum, const struct costs *now,
                                      const struct costs *then) {
    sum->of[0] += now->of[0] - then->of[0];
    sum->of[1] += now->of[1] - then->of[1];
    sum->of[2] += now->of[2] - then->of[2];
}

ALWAYS_INLINE bool lcg_costs_equal(const struct costs *a, const struct costs *b) {
    return a->of[0] == b->of[0] && a->of[1] == b->of[1] && a->of[2] == b->of[2];
}

#endif
