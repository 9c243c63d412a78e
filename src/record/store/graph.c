/* Adds nodes, edges and lines. Each is allocated by itself, so that frames can point to it. */
#include "record/store/graph.h"

#include <stdlib.h>

static struct key node_key(const struct routine *routine, const struct node *context,
                           uint32_t level) {
    return KEY(routine ? routine->id : NONE, context ? context->id : NONE, level);
}

static struct node *find_or_add_node(struct graph *graph, struct node model) {
    struct key key = node_key(model.routine, model.context, model.level);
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
    *node = model;
    node->id = graph->nodes.count;
    node->plain = model.plain ? model.plain : node;
    if (node->routine) {
        node->routine->holders++;
    }
    return graph->nodes.items[graph->nodes.count++] = node;
}

bool lcg_graph_init(struct graph *graph) {
    *graph = (struct graph){.node_index.width = 1, .edge_index.width = 1, .tally_index.width = 1};
    return find_or_add_node(graph, (struct node){0});
}

void lcg_graph_free(struct graph *graph) {
    for (uint32_t id = 0; id < graph->nodes.count; id++) {
        struct node *node = graph->nodes.items[id];
        if (node->routine) {
            node->routine->holders--;
        }
        free(node->lines.items);
        free(node);
    }
    for (uint32_t id = 0; id < graph->edges.count; id++) {
        free(graph->edges.items[id]);
    }
    for (uint32_t id = 0; id < graph->tallies.count; id++) {
        free(graph->tallies.items[id]);
    }
    free(graph->nodes.items);
    free(graph->edges.items);
    free(graph->tallies.items);
    lcg_table_free(&graph->node_index);
    lcg_table_free(&graph->edge_index);
    lcg_table_free(&graph->tally_index);
    *graph = (struct graph){0};
}

/* A C function has a node for each caller, or `pcall` would join all its users in one cycle. */
static struct node *node_of_callee(struct graph *graph, struct node *caller, struct node *plain,
                                   uint32_t level) {
    struct node model = {.level = level, .routine = plain->routine, .plain = plain};
    if (plain->routine->native) {
        unsigned depth = 0;
        for (const struct node *node = caller; node->context; node = node->context) {
            depth++;
        }
        model.context = depth < MAX_CONTEXT_DEPTH ? caller : caller->context;
    }
    return find_or_add_node(graph, model);
}

static struct tally *find_or_add_tally(struct graph *graph, struct call call) {
    uint32_t row = lcg_table_find(&graph->tally_index, NAMED_KEY(call));
    if (row != NONE) {
        return graph->tallies.items[row];
    }
    struct tally *tally = calloc(1, sizeof *tally);
    if (!tally || !ARRAY_RESERVE(graph->tallies, graph->tallies.count + 1) ||
        lcg_table_add(&graph->tally_index, NAMED_KEY(call)) == NONE) {
        free(tally);
        return NULL;
    }
    tally->id = graph->tallies.count;
    return graph->tallies.items[graph->tallies.count++] = tally;
}

/* An edge needs none if its caller is an outermost frame, and its callee cannot be active. */
static bool add_tallies(struct graph *graph, struct edge *edge, const struct node *callee,
                        uint32_t level) {
    struct call call = {edge->caller->plain->id, 0, edge->line, callee->id};
    bool is_needed = edge->caller != edge->caller->plain || level == MAX_LEVELS - 1;
    for (enum call_grouping grouping = 1; is_needed && grouping <= CALLS_BY_BOTH; grouping++) {
        edge->tallies[grouping - 1] = find_or_add_tally(graph, lcg_group_call(call, grouping));
        if (!edge->tallies[grouping - 1]) {
            return false;
        }
    }
    return true;
}

static NO_INLINE struct edge *add_edge(struct graph *graph, struct node *caller, uint32_t line,
                                       struct node *plain, uint32_t level) {
    struct edge model = {.caller = caller, .line = line, .to_branch = NONE},
                *edge = malloc(sizeof *edge);
    /* The node comes last, or a failure would leave one that nothing calls. */
    if (!edge || !ARRAY_RESERVE(graph->edges, graph->edges.count + 1) ||
        !lcg_table_make_room(&graph->edge_index) || !add_tallies(graph, &model, plain, level) ||
        !(model.callee = node_of_callee(graph, caller, plain, level))) {
        free(edge);
        return NULL;
    }
    lcg_table_add(&graph->edge_index, KEY(caller->id, line, plain->routine->id, level));
    caller->plain->calls_out = true;
    plain->edges_in++;
    *edge = model;
    return graph->edges.items[graph->edges.count++] = edge;
}

struct edge *lcg_graph_edge(struct graph *graph, struct node *caller, uint32_t line,
                            struct routine *callee) {
    uint32_t row = lcg_table_find(&graph->edge_index, KEY(caller->id, line, callee->id, 0));
    struct node *plain = row != NONE ? graph->edges.items[row]->callee->plain
                         : caller->routine == callee
                             ? caller->plain
                             : find_or_add_node(graph, (struct node){.routine = callee});
    if (UNLIKELY(!plain)) {
        return NULL;
    }
    uint32_t level = lcg_next_level(caller, plain);
    if (level > 0) {
        row = lcg_table_find(&graph->edge_index, KEY(caller->id, line, callee->id, level));
    }
    return LIKELY(row != NONE) ? graph->edges.items[row]
                               : add_edge(graph, caller, line, plain, level);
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
