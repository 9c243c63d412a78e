#include "record/excerpt.h"

#include <stdlib.h>

/* `path` has room for the deepest stack. */
static bool copy_sample(struct recording *part, const struct graph *whole, struct sample sample,
                        uint32_t *path) {
    struct graph *graph = &part->graph;
    struct node *node = graph->nodes.items[0];
    uint32_t depth = 0, branch = NONE;
    for (uint32_t at = sample.stack; at != NONE; at = whole->tree.branches.keys[at].parts[0]) {
        path[depth++] = at;
    }
    while (depth-- > 0) {
        struct key frame = whole->tree.branches.keys[path[depth]];
        if (frame.parts[1] != TREE_OVERFLOW &&
            !(node = lcg_graph_callee(graph, node, whole->nodes.items[frame.parts[1]]->routine))) {
            return false;
        }
        if ((branch = lcg_tree_child(&graph->tree, branch,
                                     frame.parts[1] == TREE_OVERFLOW ? frame.parts[1] : node->id,
                                     frame.parts[2])) == NONE) {
            return false;
        }
    }
    lcg_branch(&graph->tree, branch)->own.of[0] += sample.weight;
    part->samples.figures[FIGURE_STACK_READS]++;
    part->samples.figures[FIGURE_STATES + sample.state] += sample.weight;
    return true;
}

struct recording *lcg_excerpt(const struct recording *whole, uint32_t first, uint32_t end) {
    struct options options = whole->options;
    options.file = NULL;
    options.accumulate = false;
    struct recording *part = lcg_recording_new(whole->workshop, &options, &(struct error){0});
    uint32_t *path = lcg_array_new((size_t)whole->graph.tree.max_depth + 1, sizeof *path);
    bool ok = part && path;
    for (uint32_t at = first; ok && at < MIN(end, whole->samples.records.count); at++) {
        ok = copy_sample(part, &whole->graph, whole->samples.records.items[at], path);
    }
    free(path);
    if (!ok) {
        lcg_recording_free(part);
        return NULL;
    }
    part->graph.recordings = 1;
    part->jit_was_on = whole->jit_was_on;
    part->samples.keeps_records = false;
    lcg_recording_changed(part, true);
    return part;
}
