/*
 * Who pays for a frame. Frames open and close as on a stack, whether the tracer follows them or an
 * observation is replayed. Opening one says what its cost is to be added to; see graph.h.
 */
#ifndef LCG_RECORD_STORE_CHARGES_H
#define LCG_RECORD_STORE_CHARGES_H

#include "record/store/graph.h"

/* Bits. The lowest three are for the edge's tallies. */
enum charge {
    CHARGE_TALLIES = (1 << CALLS_BY_BOTH) - 1,
    CHARGE_EDGE = 1 << CALLS_BY_BOTH, /* the callee's node was not active already */
    CHARGE_NESTED = CHARGE_EDGE << 1, /* but it is a C function, and another of its nodes was */
};

/* The parts of the functions below that are for recursion. */
unsigned lcg_open_tallies(const struct edge *edge, uint32_t index);
void lcg_charge_tallies(const struct edge *edge, unsigned charges, const struct costs *costs);
void lcg_close_tallies(const struct edge *edge, unsigned charges);

/* Whether a frame that is open further out has that edge's caller, line and callee. */
ALWAYS_INLINE bool lcg_call_is_open(const struct edge *edge) {
    const struct edge *outermost = edge->caller->plain->open_call;
    return edge->tallies[CALLS_BY_BOTH - 1]->open_at ||
           (outermost && edge->caller != outermost->caller && outermost->line == edge->line &&
            outermost->callee->plain == edge->callee->plain);
}

/*
 * Opens a frame along an edge, and returns its bits of enum charge. `index` is its place in the
 * stack, from 1, and `active_foreign` counts the active routines of ROLE_FOREIGN.
 */
ALWAYS_INLINE unsigned lcg_open_call(const struct edge *edge, uint32_t index,
                                     uint32_t *active_foreign) {
    struct node *node = edge->callee;
    unsigned charges = 0;
    if (LIKELY(!edge->tallies[0])) {
        edge->caller->open_call = edge;
    } else if (!lcg_call_is_open(edge)) {
        charges = lcg_open_tallies(edge, index);
    }
    if (node->active++ > 0) {
        return charges;
    }
    node->first_frame = index;
    if (node != node->plain) {
        bool is_nested = node->plain->active_nodes++ > 0;
        if (node->context && is_nested) {
            charges |= CHARGE_NESTED;
        } else if (node->routine->role == ROLE_FOREIGN) {
            node->plain->overlaps |= (*active_foreign)++ > 0;
        }
    }
    return charges | CHARGE_EDGE;
}

/* Adds what a frame has cost, as it closes or for a look at the graph before that. */
ALWAYS_INLINE void lcg_charge_call(struct edge *edge, unsigned charges, const struct costs *now,
                                   const struct costs *entry) {
    if (charges & CHARGE_EDGE) {
        lcg_add_difference(&edge->costs, now, entry);
    }
    if (UNLIKELY(charges & ~CHARGE_EDGE)) {
        struct costs costs = {{0}};
        lcg_add_difference(&costs, now, entry);
        lcg_charge_tallies(edge, charges, &costs);
    }
}

ALWAYS_INLINE void lcg_close_call(const struct edge *edge, unsigned charges,
                                  uint32_t *active_foreign) {
    struct node *node = edge->callee;
    node->active--;
    if (UNLIKELY(charges & CHARGE_TALLIES)) {
        lcg_close_tallies(edge, charges);
    }
    if (charges & CHARGE_EDGE && node != node->plain) {
        node->plain->active_nodes--;
        *active_foreign -= !(charges & CHARGE_NESTED) && node->routine->role == ROLE_FOREIGN;
    }
}

#endif
