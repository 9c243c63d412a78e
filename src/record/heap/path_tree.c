/* Adds paths, folds those that recur, and ends those for which there is no room. */
#include "record/heap/path_tree.h"

#include <stdlib.h>

#include "model/heap_paths.h"

enum { MAX_PATHS = 100000, MAX_TEXT_SIZE = 8 << 20, MAX_DEPTH = 40 };

/*
 * The earlier path that a step leads back to, or NONE. Two fields of one name may be unrelated, so
 * it takes a third. Arrays of arrays are common, so steps with no name may come more often.
 */
static uint32_t find_repeat(const struct path_tree *tree, uint32_t from, uint32_t step) {
    enum { MOST_UNNAMED_IN_A_ROW = 4 };
    const struct heap_path *paths = tree->paths.items;
    bool is_named = lcg_is_named_step(lcg_string(&tree->steps, step));
    uint32_t latest = NONE, count = 0;
    for (uint32_t at = from; at != NONE && paths[at].parent != NONE; at = paths[at].parent) {
        if (paths[at].step == step) {
            latest = count++ ? latest : at;
        } else if (!is_named) {
            break;
        }
    }
    bool repeats =
        is_named ? count >= 2 || (count == 1 && latest == from) : count >= MOST_UNNAMED_IN_A_ROW;
    return repeats ? latest : NONE;
}

static uint32_t add_path(struct path_tree *tree, uint32_t from, uint32_t step) {
    struct heap_path path = {from, step, .length = tree->steps.all.items[step].length};
    if (from != NONE) {
        path.depth = tree->paths.items[from].depth + 1;
        path.length += tree->paths.items[from].length + 1;
    }
    tree->text_size += path.length;
    return ARRAY_PUSH(tree->paths, path) ? tree->paths.count - 1 : NONE;
}

static bool has_room(const struct path_tree *tree, uint32_t from) {
    return from == NONE || (tree->paths.count < MAX_PATHS && tree->text_size < MAX_TEXT_SIZE &&
                            tree->paths.items[from].depth < MAX_DEPTH);
}

/* NOLINTNEXTLINE(misc-no-recursion): only once, for the mark */
uint32_t lcg_path_tree_step(struct path_tree *tree, uint32_t from, const char *text) {
    if (from != NONE && tree->paths.items[from].is_end) {
        return from;
    }
    uint32_t step = lcg_intern_text(&tree->steps, text);
    uint32_t row = step == NONE ? NONE : lcg_table_find(&tree->by_step, KEY(from, step));
    if (row != NONE || step == NONE) {
        return row == NONE ? NONE : (uint32_t)*lcg_table_row(&tree->by_step, row);
    }
    bool is_mark = strcmp(text, NAME_DROPPED) == 0;
    uint32_t path = find_repeat(tree, from, step);
    if (path == NONE && !is_mark && !has_room(tree, from)) {
        tree->was_full = true;
        return lcg_path_tree_step(tree, from, NAME_DROPPED);
    }
    path = path == NONE ? add_path(tree, from, step) : path;
    uint64_t *known = path == NONE ? NULL : lcg_table_values(&tree->by_step, KEY(from, step));
    if (!known) {
        return NONE;
    }
    tree->paths.items[path].is_end = is_mark;
    return (uint32_t)(*known = path);
}

void lcg_path_tree_free(struct path_tree *tree) {
    for (uint32_t at = 0; at < tree->paths.count; at++) {
        free(tree->paths.items[at].waiting.items);
    }
    free(tree->paths.items);
    lcg_strings_free(&tree->steps);
    lcg_table_free(&tree->by_step);
}
