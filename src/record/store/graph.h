/*
 * Costs by line and by call. Its size follows the amount of code, and not the running time.
 *
 * Viewers add up the edges into a node, so an edge into a node that is active already can have no
 * cost. To make that rare, a Lua function that is entered again is another node, up to MAX_LEVELS,
 * and a C function is one for each caller:
 *
 *   emit → shoot → emit'2 → hit        fib → fib'2 ⟲        update → pcall <update> → work
 *
 * Our own reports need more: the cost under a line or a callee, counted once for each stack. The
 * calls of a function's outermost frame cannot overlap, so their edges say that. The rest are also
 * charged to *tallies*, but only by the outermost frame that belongs to each.
 */
#ifndef LCG_RECORD_STORE_GRAPH_H
#define LCG_RECORD_STORE_GRAPH_H

#include "model/calls.h"
#include "record/state/catalog.h"
#include "record/store/costs.h"

/* A Lua function at one level, or a C function as called from one node. */
struct node {
    uint32_t id;
    uint32_t level;          /* how many other nodes of its Lua function are active below it */
    struct routine *routine; /* NULL for the root */
    struct node *context;    /* for a C function, its caller */
    struct node *plain;      /* the node of the same routine that has no context or level */

    uint32_t active;              /* open frames */
    uint32_t first_frame;         /* the outermost of them */
    const struct edge *open_call; /* on a plain node: its last call that had no tallies */
    struct code *code;            /* the tracer's, while it counts by runs */
    uint32_t active_nodes;        /* on a plain node: the others of its routine that are active */
    uint32_t edges_in;            /* on a plain node: into any node of its routine */
    bool calls_out;               /* on a plain node: its routine has called something */
    bool overlaps; /* on a plain node: it has run inside another of the host's functions */

    uint32_t first_line;
    ARRAY(struct costs) lines;
    struct costs unplaced; /* with no memory for their line; the calls above include them */
    struct costs nested;   /* of a C function: spent while another of its nodes was active */
};

/* The calls that a routine makes, under one enum call_grouping. */
struct tally {
    uint32_t id;
    uint32_t open_at; /* the index of the frame that will charge it, or 0 */
    struct costs costs;
};

struct edge {
    struct node *caller, *callee;
    uint32_t line;
    bool was_open; /* since the store was last zeroed, if only by a resume */
    uint64_t calls;
    struct costs costs;
    struct tally *tallies[CALLS_BY_BOTH]; /* by grouping - 1; all NULL if it needs none */
    uint32_t from_branch,
        to_branch; /* in the tree, as it was last taken; the second is NONE before */
};

struct graph {
    ARRAY(struct node *) nodes; /* the root is first, and a context comes before its nodes */
    ARRAY(struct edge *) edges;
    ARRAY(struct tally *) tallies;

    /* Row n belongs to item n. The last is by struct call, between plain nodes. */
    struct table node_index, edge_index, tally_index;
};

/* False when memory runs out. Free the graph either way. */
bool lcg_graph_init(struct graph *graph);
void lcg_graph_free(struct graph *graph);

/* The level at which a call from that node would now enter the routine of `plain`. */
ALWAYS_INLINE uint32_t lcg_next_level(const struct node *caller, const struct node *plain) {
    if (LIKELY(!plain->active)) { /* as a C function's plain node always is */
        return 0;
    }
    /* More nodes for a function that calls itself would tell nothing new. */
    return caller->plain == plain && caller != plain ? caller->level
                                                     : MIN(plain->active_nodes + 1, MAX_LEVELS - 1);
}

/*
 * These two add what is missing, and return NULL when memory runs out. The first gives the edge
 * that a call takes with the frames that are open now.
 */
struct edge *lcg_graph_edge(struct graph *graph, struct node *caller, uint32_t line,
                            struct routine *callee);
struct costs *lcg_node_add_line(struct node *node, uint32_t line);

ALWAYS_INLINE struct costs *lcg_node_line(struct node *node, uint32_t line) {
    uint32_t at = line - node->first_line;
    return LIKELY(at < node->lines.count) ? &node->lines.items[at] : lcg_node_add_line(node, line);
}

#endif
