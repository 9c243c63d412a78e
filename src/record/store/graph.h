/*
 * Costs by line and by call. Its size follows the amount of code, and not the running time.
 *
 * Whoever charges it counts each node's open frames in `active`. An edge into a node that is active
 * already gets calls but no cost, so that recursion counts once and nothing passes 100%.
 */
#ifndef LCG_RECORD_STORE_GRAPH_H
#define LCG_RECORD_STORE_GRAPH_H

#include "record/state/catalog.h"
#include "record/store/costs.h"

/* A Lua function, or a C function as called from one node. */
struct node {
    uint32_t id;
    struct routine *routine; /* NULL for the root */
    struct node *context;    /* for a C function, its caller */
    struct node *plain;      /* the node of the same routine that has no context */

    uint32_t active;       /* open frames */
    uint32_t first_frame;  /* the outermost of them */
    uint32_t active_nodes; /* on a plain node: those of its routine that are active */
    bool has_contexts;     /* on a plain node: false for a C function only if memory ran out */
    bool calls_out;        /* on a plain node: its routine has called something */
    bool overlaps;         /* on a plain node: it has run inside another of the host's functions */

    uint32_t first_line;
    ARRAY(struct costs) lines;
    struct costs unplaced; /* with no memory for their line; the calls above include them */
    struct costs nested;   /* spent while another node of the routine was active */
};

struct edge {
    struct node *caller, *callee;
    uint32_t line;
    uint32_t seeded_in; /* the last recording that found it open */
    uint64_t calls;
    struct costs costs;
};

struct graph {
    ARRAY(struct node *) nodes; /* the root is first, and a context comes before its nodes */
    ARRAY(struct edge *) edges;
    struct table node_index, edge_index; /* row n belongs to item n */
};

/* False when memory runs out. Free the graph either way. */
bool lcg_graph_init(struct graph *graph);
void lcg_graph_free(struct graph *graph);

struct edge *lcg_graph_add_edge(struct graph *graph, struct node *caller, uint32_t line,
                                struct routine *callee);

/* These two add what is missing, and return NULL when memory runs out. */
ALWAYS_INLINE struct edge *lcg_graph_edge(struct graph *graph, struct node *caller, uint32_t line,
                                          struct routine *callee) {
    uint32_t row = lcg_table_find(&graph->edge_index, KEY(caller->id, line, callee->id));
    return LIKELY(row != NONE) ? graph->edges.items[row]
                               : lcg_graph_add_edge(graph, caller, line, callee);
}

/*
 * For a C function's node that has just become active. Returns whether another node of its routine
 * is, so that the cost is `nested`. `active_foreign` counts the active routines of ROLE_FOREIGN.
 */
ALWAYS_INLINE bool lcg_node_enter_native(struct node *node, uint32_t *active_foreign) {
    bool is_nested = node->plain->active_nodes++ > 0;
    if (!is_nested && node->routine->role == ROLE_FOREIGN) {
        node->plain->overlaps |= (*active_foreign)++ > 0;
    }
    return is_nested;
}

struct costs *lcg_node_add_line(struct node *node, uint32_t line);

ALWAYS_INLINE struct costs *lcg_node_line(struct node *node, uint32_t line) {
    uint32_t at = line - node->first_line;
    return LIKELY(at < node->lines.count) ? &node->lines.items[at] : lcg_node_add_line(node, line);
}

#endif
