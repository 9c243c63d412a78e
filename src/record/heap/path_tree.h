/*
 * The paths of a heap profile, as a tree of bounded size. A recursive structure would have a path
 * for each object, so a step that repeats leads back to where it was taken before:
 *
 *   list;next;next                      is   list;next
 *   ui;kids;[*];kids;[*];kids;[*]       is   ui;kids;[*];kids;[*]
 */
#ifndef LCG_RECORD_HEAP_PATH_TREE_H
#define LCG_RECORD_HEAP_PATH_TREE_H

#include "base/strings.h"

struct heap_path {
    uint32_t parent; /* NONE for a root */
    uint32_t step;   /* in the tree's `steps` */
    uint32_t depth;
    size_t length; /* of its whole text */
    bool is_end;   /* whatever it holds counts as its own */

    /* For the walk. */
    uint8_t rank;
    bool is_queued;
    ARRAY(const void *) waiting;
};

struct path_tree {
    ARRAY(struct heap_path) paths; /* each after its parent */
    struct strings steps;
    struct table by_step; /* by a path and a step: the path that it leads to */
    size_t text_size;
    bool was_full;
};

#define EMPTY_PATH_TREE ((struct path_tree){.by_step.width = 1})

/* The path that a step leads to, added if it is new. NONE when memory runs out. */
uint32_t lcg_path_tree_step(struct path_tree *tree, uint32_t from, const char *step);

static inline const char *lcg_step_of(const struct path_tree *tree, uint32_t path) {
    return lcg_string(&tree->steps, tree->paths.items[path].step);
}

/* False for such steps as [*] and (metatable). */
static inline bool lcg_is_named_step(const char *step) {
    return *step != '[' && *step != '(';
}

void lcg_path_tree_free(struct path_tree *tree);

#endif
