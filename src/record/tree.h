/* Whole call stacks, as a tree of bounded size. What does not fit goes to an overflow frame. */
#ifndef LCG_RECORD_TREE_H
#define LCG_RECORD_TREE_H

#include "base/table.h"
#include "record/costs.h"

enum { MAX_BRANCHES = 200000, DEFAULT_DEPTH = 1000 };

/* In the place of a node's id. */
#define TREE_OVERFLOW NONE

struct branch {
    struct costs own;
    uint64_t depth;
};

struct tree {
    struct table branches; /* parent or NONE, a node of the graph, line */
    uint32_t max_depth;
    bool overflowed;
};

static inline struct tree lcg_tree_new(uint32_t max_depth) {
    return (struct tree){.branches.width = sizeof(struct branch) / 8, .max_depth = max_depth};
}

static inline struct branch *lcg_branch(const struct tree *tree, uint32_t id) {
    return (struct branch *)lcg_table_row(&tree->branches, id);
}

/* The branch for a frame under `parent`, added if it is new. NONE when memory runs out. */
uint32_t lcg_tree_child(struct tree *tree, uint32_t parent, uint32_t node, uint32_t line);

#endif
