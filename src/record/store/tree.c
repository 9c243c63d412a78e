/* Adds branches, and decides what stands in for those that do not fit. */
#include "record/store/tree.h"

/*
 * Room in a full tree for marks and the frames under them. Past this too, new ones go under a mark
 * at the root, which has at most one branch for each line of code.
 */
enum { SPARE_BRANCHES = 100000 };

static uint32_t find(const struct tree *tree, struct branch_key key) {
    return lcg_table_find(&tree->branches, NAMED_KEY(key));
}

static uint64_t depth_under(const struct tree *tree, uint32_t parent) {
    return parent == NONE ? 1 : lcg_branch(tree, parent)->depth + 1;
}

uint32_t lcg_tree_add(struct tree *tree, struct branch_key key) {
    uint32_t id = lcg_table_add(&tree->branches, NAMED_KEY(key));
    if (id != NONE) {
        lcg_branch(tree, id)->depth = depth_under(tree, key.parent);
    }
    return id;
}

uint32_t lcg_tree_descendant(struct tree *tree, struct branch_key key) {
    struct branch_key mark = {key.parent, TREE_TOO_MANY, 0};
    uint32_t id = (key.parent = find(tree, mark)) == NONE ? NONE : find(tree, key);
    if (id != NONE) {
        return id;
    }
    tree->was_full = true;
    if (tree->branches.count >= MAX_BRANCHES + SPARE_BRANCHES) {
        mark.parent = NONE;
    }
    return (key.parent = lcg_tree_add(tree, mark)) == NONE ? NONE : lcg_tree_add(tree, key);
}

static bool is_mark(const struct tree *tree, uint32_t id, uint32_t mark) {
    return id != NONE && lcg_branch_key(tree, id).node == mark;
}

uint32_t lcg_tree_child(struct tree *tree, struct branch_key key) {
    uint32_t id = find(tree, key);
    if (LIKELY(id != NONE)) {
        return id;
    }
    if (is_mark(tree, key.parent, TREE_TOO_DEEP)) {
        return key.parent;
    }
    uint32_t grandparent = key.parent == NONE ? NONE : lcg_branch_key(tree, key.parent).parent;
    if (is_mark(tree, grandparent, TREE_TOO_MANY)) { /* The new frame is now the innermost. */
        key.parent = lcg_branch_key(tree, grandparent).parent;
        return lcg_tree_descendant(tree, key);
    }
    if (depth_under(tree, key.parent) > tree->max_depth) {
        tree->was_too_deep = true;
        return lcg_tree_add(tree, (struct branch_key){key.parent, TREE_TOO_DEEP, 0});
    }
    return tree->branches.count < MAX_BRANCHES ? lcg_tree_add(tree, key)
                                               : lcg_tree_descendant(tree, key);
}

uint32_t lcg_tree_leaf(struct tree *tree, uint32_t branch, uint32_t label) {
    struct branch_key key = {branch, TREE_LABEL, label};
    if (tree->branches.count >= MAX_BRANCHES + 2 * SPARE_BRANCHES && find(tree, key) == NONE) {
        tree->has_dropped_labels = true;
        return branch;
    }
    return lcg_tree_add(tree, key);
}
