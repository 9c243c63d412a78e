/* Opens, charges and closes the tallies of calls that may lie inside each other. */
#include "record/store/charges.h"

/* Whether two edges out of one routine fall in the same group. */
static bool are_alike(const struct edge *a, const struct edge *b, enum call_grouping grouping) {
    return (!(grouping & CALLS_BY_LINE) || a->line == b->line) &&
           (!(grouping & CALLS_BY_CALLEE) || a->callee->plain == b->callee->plain);
}

unsigned lcg_open_tallies(const struct edge *edge, uint32_t index) {
    struct node *outermost = edge->caller->plain;
    unsigned charges = 0;
    if (edge->caller == outermost) {
        outermost->open_call = NULL;
    }
    /* While another frame of the caller exists, its outermost one is inside `open_call`. */
    for (enum call_grouping grouping = 1; grouping <= CALLS_BY_BOTH; grouping++) {
        struct tally *tally = edge->tallies[grouping - 1];
        if (!tally->open_at &&
            !(outermost->open_call && are_alike(outermost->open_call, edge, grouping))) {
            tally->open_at = index;
            charges |= 1 << (grouping - 1);
        }
    }
    return charges;
}

void lcg_charge_tallies(const struct edge *edge, unsigned charges, const struct costs *costs) {
    for (int at = 0; at < CALLS_BY_BOTH; at++) {
        if (charges & 1 << at) {
            lcg_add_costs(&edge->tallies[at]->costs, costs);
        }
    }
    if (charges & CHARGE_NESTED) {
        lcg_add_costs(&edge->callee->nested, costs);
    }
}

void lcg_close_tallies(const struct edge *edge, unsigned charges) {
    for (int at = 0; at < CALLS_BY_BOTH; at++) {
        if (charges & 1 << at) {
            edge->tallies[at]->open_at = 0;
        }
    }
}
