/* What the tracer adds up: costs by line and by call. Its size follows the amount of code. */
#ifndef LCG_RECORD_GRAPH_H
#define LCG_RECORD_GRAPH_H

#include "record/catalog.h"
#include "record/tree.h"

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
    struct tree tree;                    /* in use if its depth is above 0 */
    uint32_t recordings;
};

/* False when memory runs out. Free the graph either way. */
bool lcg_graph_init(struct graph *graph, uint32_t stack_depth);
void lcg_graph_free(struct graph *graph);

/* The node of a routine as called from there, added if it is new. NULL when memory runs out. */
struct node *lcg_graph_callee(struct graph *graph, struct node *caller, struct routine *routine);

struct edge *lcg_graph_add_edge(struct graph *graph, struct node *caller, uint32_t line,
                                struct routine *callee);

/* These two add what is missing, and return NULL when memory runs out. */
ALWAYS_INLINE struct edge *lcg_graph_edge(struct graph *graph, struct node *caller, uint32_t line,
                                          struct routine *callee) {
    uint32_t row = lcg_table_find(&graph->edge_index, KEY(caller->id, line, callee->id));
    return LIKELY(row != NONE) ? graph->edges.items[row]
                               : lcg_graph_add_edge(graph, caller, line, callee);
}

struct costs *lcg_node_add_line(struct node *node, uint32_t line);

ALWAYS_INLINE struct costs *lcg_node_line(struct node *node, uint32_t line) {
    uint32_t at = line - node->first_line;
    return LIKELY(at < node->lines.count) ? &node->lines.items[at] : lcg_node_add_line(node, line);
}

#endif
