/* Adds nodes, edges and lines. Each is allocated by itself, so that frames can point to it. */
#include "record/store/graph.h"

#include <stdlib.h>

#include "model/profile.h"

static struct node *find_or_add_node(struct graph *graph, struct routine *routine,
                                     struct node *context) {
    struct key key = KEY(routine ? routine->id : NONE, context ? context->id : NONE);
    uint32_t row = lcg_table_find(&graph->node_index, key);
    if (row != NONE) {
        return graph->nodes.items[row];
    }
    struct node *node = malloc(sizeof *node);
    if (!node || !ARRAY_RESERVE(graph->nodes, graph->nodes.count + 1) ||
        lcg_table_add(&graph->node_index, key) == NONE) {
        free(node);
        return NULL;
    }
    *node = (struct node){graph->nodes.count, routine, context, .plain = node};
    return graph->nodes.items[graph->nodes.count++] = node;
}

bool lcg_graph_init(struct graph *graph) {
    *graph = (struct graph){.node_index.width = 1, .edge_index.width = 1};
    return find_or_add_node(graph, NULL, NULL);
}

void lcg_graph_free(struct graph *graph) {
    for (uint32_t id = 0; id < graph->nodes.count; id++) {
        free(graph->nodes.items[id]->lines.items);
        free(graph->nodes.items[id]);
    }
    for (uint32_t id = 0; id < graph->edges.count; id++) {
        free(graph->edges.items[id]);
    }
    free(graph->nodes.items);
    free(graph->edges.items);
    lcg_table_free(&graph->node_index);
    lcg_table_free(&graph->edge_index);
    *graph = (struct graph){0};
}

/* A C function has a node for each caller, or `pcall` would join all its users in one cycle. */
static struct node *node_of_callee(struct graph *graph, struct node *caller,
                                   struct routine *routine) {
    caller->plain->calls_out = true;
    struct node *plain = find_or_add_node(graph, routine, NULL);
    if (!plain || !routine->native) {
        return plain;
    }
    unsigned depth = 0;
    for (const struct node *node = caller; node->context; node = node->context) {
        depth++;
    }
    struct node *node =
        find_or_add_node(graph, routine, depth < MAX_CONTEXT_DEPTH ? caller : caller->context);
    if (node) {
        node->plain = plain;
        plain->has_contexts = true;
    }
    return node;
}

struct edge *lcg_graph_add_edge(struct graph *graph, struct node *caller, uint32_t line,
                                struct routine *callee) {
    /* The node comes last, or a failure would leave a function that nothing calls. */
    struct node *node = NULL;
    struct edge *edge = malloc(sizeof *edge);
    if (!edge || !ARRAY_RESERVE(graph->edges, graph->edges.count + 1) ||
        !lcg_table_make_room(&graph->edge_index) ||
        !(node = node_of_callee(graph, caller, callee))) {
        free(edge);
        return NULL;
    }
    lcg_table_add(&graph->edge_index, KEY(caller->id, line, callee->id));
    *edge = (struct edge){.caller = caller, .callee = node, .line = line};
    return graph->edges.items[graph->edges.count++] = edge;
}

struct costs *lcg_node_add_line(struct node *node, uint32_t line) {
    uint32_t count = node->lines.count;
    uint32_t first = count ? MIN(line, node->first_line) : line;
    uint32_t shift = count ? node->first_line - first : 0;
    uint32_t needed = MAX(count + shift, line - first + 1);
    if (!ARRAY_RESERVE(node->lines, needed)) {
        return NULL;
    }
    if (shift > 0) {
        memmove(node->lines.items + shift, node->lines.items, count * sizeof(struct costs));
        memset(node->lines.items, 0, shift * sizeof(struct costs));
    }
    node->first_line = first;
    node->lines.count = needed;
    return &node->lines.items[line - first];
}
