#include "record/tree.h"

uint32_t lcg_tree_child(struct tree *tree, uint32_t parent, uint32_t node, uint32_t line) {
    struct key key = KEY(parent, node, line);
    uint32_t id = lcg_table_find(&tree->branches, key);
    if (LIKELY(id != NONE)) {
        return id;
    }
    if (parent != NONE && tree->branches.keys[parent].parts[1] == TREE_OVERFLOW) {
        return parent;
    }
    uint64_t depth = parent == NONE ? 1 : lcg_branch(tree, parent)->depth + 1;
    if (depth > tree->max_depth || tree->branches.count >= MAX_BRANCHES) {
        key = KEY(parent, TREE_OVERFLOW);
        tree->overflowed = true;
    }
    if ((id = lcg_table_add(&tree->branches, key)) != NONE) {
        lcg_branch(tree, id)->depth = depth;
    }
    return id;
}
