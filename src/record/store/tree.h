/*
 * Whole call stacks, as a tree of bounded size in which a stack is the path to a branch. Each
 * branch stands for a frame, or is a mark that a profile shows as (dropped):
 *
 *   main;a;b;(dropped)     the stack is deeper than `max_depth`, and ends there
 *   main;a;(dropped);leaf  the tree is full: it keeps what it knew, and the innermost frame
 *
 * What a stack costs under a label is kept in a leaf below its branch.
 */
#ifndef LCG_RECORD_STORE_TREE_H
#define LCG_RECORD_STORE_TREE_H

#include "base/table.h"
#include "record/store/costs.h"

enum { MAX_BRANCHES = 200000 };

/* The two marks, in the place of a node's id. */
#define TREE_TOO_DEEP NONE
#define TREE_TOO_MANY (NONE - 1)

/* Likewise for a label's leaf, whose line is the label. */
#define TREE_LABEL (NONE - 2)

struct branch_key {
    uint32_t parent; /* or NONE */
    uint32_t node;   /* in the graph */
    uint32_t line;
};

struct branch {
    struct costs own;
    uint64_t depth;
};

struct tree {
    struct table branches; /* by struct branch_key: a struct branch */
    bool is_for_labels;    /* it began late, and only its leaves have whole costs */
    bool has_dropped_labels;
    uint32_t max_depth; /* 0 if no stacks are kept */
    bool was_too_deep, was_full;
};

static inline struct tree lcg_tree_new(uint32_t max_depth) {
    return (struct tree){.branches.width = sizeof(struct branch) / 8, .max_depth = max_depth};
}

static inline struct branch *lcg_branch(const struct tree *tree, uint32_t id) {
    return (struct branch *)lcg_table_row(&tree->branches, id);
}

static inline struct branch_key lcg_branch_key(const struct tree *tree, uint32_t id) {
    return KEY_AT(struct branch_key, &tree->branches, id);
}

static inline bool lcg_is_mark(struct branch_key key) {
    return key.node >= TREE_TOO_MANY;
}

/* Whether the tree has that branch, or room for it. */
static inline bool lcg_tree_takes(const struct tree *tree, struct branch_key key) {
    return tree->branches.count < MAX_BRANCHES ||
           lcg_table_find(&tree->branches, NAMED_KEY(key)) != NONE;
}

/* These give the branch for a frame, added if it is new, or NONE when memory runs out. */

/* Heeds neither limit. */
uint32_t lcg_tree_add(struct tree *tree, struct branch_key key);

/* For one frame after another: past a limit, it gives the branch that stands in for the frame. */
uint32_t lcg_tree_child(struct tree *tree, struct branch_key key);

/* For a full tree: puts a mark between the frame and `key.parent`. */
uint32_t lcg_tree_descendant(struct tree *tree, struct branch_key key);

/* The leaf of a label. If even the room for those is used up, the branch itself. */
uint32_t lcg_tree_leaf(struct tree *tree, uint32_t branch, uint32_t label);

/* The branch that a leaf is under, or else the same. */
static inline uint32_t lcg_branch_above_leaf(const struct tree *tree, uint32_t id) {
    return lcg_branch_key(tree, id).node == TREE_LABEL ? lcg_branch_key(tree, id).parent : id;
}

#endif
