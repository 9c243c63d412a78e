/* Replaces or zeroes the graph and the tree, and finds what has been used since they were zeroed.
 */
#include "record/store/emptying.h"

#include <stdlib.h>

#include "os/system.h"

static const struct costs nothing;

static void zero_places(struct store *store) {
    const struct graph *graph = &store->graph;
    for (uint32_t id = 0; id < graph->nodes.count; id++) {
        struct node *node = graph->nodes.items[id];
        for (uint32_t at = 0; at < node->lines.count; at++) {
            node->lines.items[at] = nothing;
        }
        node->unplaced = node->nested = nothing;
    }
    for (uint32_t id = 0; id < graph->edges.count; id++) {
        graph->edges.items[id]->costs = nothing;
        graph->edges.items[id]->calls = 0;
        graph->edges.items[id]->was_open = false;
    }
    for (uint32_t id = 0; id < graph->tallies.count; id++) {
        graph->tallies.items[id]->costs = nothing;
    }
    for (uint32_t id = 0; id < store->tree.branches.count; id++) {
        lcg_branch(&store->tree, id)->own = nothing;
    }
    store->was_zeroed = true;
}

static bool replace_places(struct store *store) {
    struct graph graph;
    bool ok = lcg_graph_init(&graph);
    lcg_graph_free(ok ? &store->graph : &graph);
    if (ok) {
        store->graph = graph;
        lcg_table_free(&store->tree.branches);
        store->tree = lcg_tree_new(store->tree.is_for_labels ? 0 : store->tree.max_depth);
        lcg_strings_free(&store->names);
        store->names = (struct strings){0};
        store->was_zeroed = false;
    }
    return ok;
}

void lcg_store_empty(struct store *store, bool keeps_places) {
    if (keeps_places || !replace_places(store)) {
        zero_places(store);
    }
    lcg_table_clear(&store->states);
    lcg_table_clear(&store->jit_causes);
    lcg_strings_free(&store->log.texts);
    store->log.texts = (struct strings){0};
    store->log.records.count = 0;
    lcg_timeline_empty(&store->timeline);
    store->warnings &= 1 << WARNING_OUT_OF_MEMORY; /* which has ended the recording */
    memset(store->figures, 0, sizeof store->figures);
    store->own_nanoseconds = 0;
    store->recorded.began = lcg_time_of_day();
}

static bool has_cost_or_calls(const struct edge *edge) {
    return edge->calls > 0 || !lcg_costs_equal(&edge->costs, &nothing);
}

bool lcg_edge_is_used(const struct store *store, const struct edge *edge) {
    return !store->was_zeroed || edge->was_open || has_cost_or_calls(edge);
}

bool lcg_store_is_empty(const struct store *store) {
    for (uint32_t id = 0; id < store->graph.edges.count; id++) {
        if (has_cost_or_calls(store->graph.edges.items[id])) {
            return false;
        }
    }
    return true;
}

static bool has_own_cost(const struct node *node) {
    bool has = !lcg_costs_equal(&node->unplaced, &nothing);
    for (uint32_t at = 0; !has && at < node->lines.count; at++) {
        has = !lcg_costs_equal(&node->lines.items[at], &nothing);
    }
    return has;
}

/* A node's context and its plain node come before it. */
bool *lcg_used_nodes(const struct store *store, const bool *used_branches) {
    const struct graph *graph = &store->graph;
    bool *used = lcg_array_new(graph->nodes.count, sizeof *used);
    for (uint32_t id = 0; used && id < graph->edges.count; id++) {
        const struct edge *edge = graph->edges.items[id];
        if (lcg_edge_is_used(store, edge)) {
            used[edge->caller->id] = used[edge->callee->id] = true;
        }
    }
    for (uint32_t id = 0; used && id < store->tree.branches.count; id++) {
        struct branch_key key = lcg_branch_key(&store->tree, id);
        if (used_branches[id] && key.node < TREE_LABEL) {
            used[key.node] = true;
        }
    }
    for (uint32_t id = graph->nodes.count; used && id-- > 0;) {
        const struct node *node = graph->nodes.items[id];
        if ((used[id] |= id == 0 || !store->was_zeroed || has_own_cost(node))) {
            used[node->plain->id] = used[node->context ? node->context->id : 0] = true;
        }
    }
    return used;
}

/* A branch's parent comes before it. */
bool *lcg_used_branches(const struct store *store) {
    const struct tree *tree = &store->tree;
    bool *used = lcg_array_new(tree->branches.count, sizeof *used);
    for (uint32_t id = tree->branches.count; used && id-- > 0;) {
        uint32_t parent = lcg_branch_key(tree, id).parent;
        used[id] |= !store->was_zeroed || !lcg_costs_equal(&lcg_branch(tree, id)->own, &nothing);
        if (used[id] && parent != NONE) {
            used[parent] = true;
        }
    }
    return used;
}
