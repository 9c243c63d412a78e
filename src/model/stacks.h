/* The tree of whole call stacks, which a profile may have beside its graph. */
#ifndef LCG_MODEL_STACKS_H
#define LCG_MODEL_STACKS_H

#include "model/profile.h"

/* A node's first child and next sibling, or NONE. */
struct stack_links {
    uint32_t child, sibling;
};

/*
 * By node, and then one more whose children are the outermost frames. Siblings are in the order of
 * `rank` (by function id), then of their lines. For the caller to free; NULL on failure.
 */
struct stack_links *lcg_link_stacks(const struct profile *profile, const uint32_t *rank);

/* Visits each node before its children, and again after them. */
struct stack_walk {
    const struct profile *profile;
    const struct stack_links *links;
    uint32_t node; /* start with NONE */
    bool leaving;
};

bool lcg_walk_stacks(struct stack_walk *walk);

/* The stacks that have a cost, dearest first. Those that differ only in lines count as one. */
struct ranked_stacks {
    ARRAY(struct ranked_stack {
        uint32_t node;
        uint64_t cost;
    })
    all;
};

/* It starts as zeroes. False when memory runs out. Free its items either way. */
bool lcg_rank_stacks(struct ranked_stacks *ranked, const struct profile *profile, uint32_t event);

/* For a sum of parts of which only some had stacks: those would draw a false picture. */
void lcg_drop_partial_stacks(struct profile *profile);

/* Fills in the lines and edges of a profile that has only stacks. Each edge has one call. */
void lcg_derive_graph(struct profile *profile);

#endif
