/* Adds observations to a store. */
#include "record/store/store.h"

#include <stdlib.h>

bool lcg_store_init(struct store *store, unsigned columns, uint32_t stack_depth) {
    *store = (struct store){.tree = lcg_tree_new(stack_depth),
                            .columns = columns,
                            .states.width = STATE_COUNT,
                            .jit_causes.width = JIT_VALUES};
    return lcg_graph_init(&store->graph);
}

void lcg_store_free(struct store *store) {
    lcg_graph_free(&store->graph);
    lcg_table_free(&store->tree.branches);
    lcg_table_free(&store->states);
    lcg_table_free(&store->jit_causes);
    lcg_strings_free(&store->log.texts);
    lcg_strings_free(&store->names);
    lcg_timeline_end(&store->timeline);
    free(store->log.records.items);
    free(store->path.items);
}

uint32_t lcg_store_name(struct store *store, const char *text) {
    if (!text || !*text) {
        return NONE;
    }
    size_t length = strnlen(text, MAX_NOTE_BYTES);
    uint32_t id = store->names.all.count < MAX_NAMES
                      ? lcg_intern(&store->names, text, length)
                      : lcg_strings_find(&store->names, text, length);
    if (id == NONE) {
        store->warnings |= 1 << (store->names.all.count < MAX_NAMES ? WARNING_OUT_OF_MEMORY
                                                                    : WARNING_LABELS_DROPPED);
    }
    return id;
}

/* Opens the frames of a stack in turn, as far as memory lasts. */
static bool open_path(struct store *store, const struct call_stack *stack,
                      uint32_t *active_foreign) {
    struct node *caller = store->graph.nodes.items[0];
    uint32_t line = 0;
    if (!ARRAY_RESERVE(store->path, stack->frames.count)) {
        return false;
    }
    for (uint32_t at = stack->frames.count; at-- > 0;) {
        const struct call_frame *frame = &stack->frames.items[at];
        struct edge *edge = lcg_graph_edge(&store->graph, caller, line, frame->routine);
        if (!edge) {
            return false;
        }
        struct open_call *call = &store->path.items[store->path.count++];
        *call = (struct open_call){edge, lcg_open_call(edge, store->path.count, active_foreign)};
        caller = edge->callee;
        line = frame->line;
    }
    return true;
}

/*
 * The graph has the lines, so the tree does without. With them, a function that calls itself from
 * two lines would have 2^n stacks at a depth of n. They are kept where frames are shown with their
 * lines: in names, and in the records of a log; where costs are amended; and where a part may be
 * selected.
 */
static uint32_t find_branch(struct store *store, uint32_t innermost_line, bool has_label) {
    const struct open_call *path = store->path.items;
    uint32_t last = store->path.count - 1;
    bool by_line = store->keeps_lines || store->has_lines_in_tree || store->log.goes_in_profile ||
                   store->timeline.window || has_label;
    struct branch_key innermost = {NONE, path[last].edge->callee->id, by_line ? innermost_line : 0};
    for (uint32_t at = 0; at < last; at++) {
        struct branch_key key = {innermost.parent, path[at].edge->callee->id,
                                 by_line ? path[at + 1].edge->line : 0};
        if (!lcg_tree_takes(&store->tree, key)) {
            return lcg_tree_descendant(&store->tree, innermost);
        }
        if ((innermost.parent = lcg_tree_add(&store->tree, key)) == NONE) {
            return NONE;
        }
    }
    return (lcg_tree_takes(&store->tree, innermost) ? lcg_tree_add
                                                    : lcg_tree_descendant)(&store->tree, innermost);
}

uint32_t lcg_store_observe(struct store *store, const struct call_stack *stack,
                           const struct costs *costs) {
    static const struct costs nothing;
    uint32_t line = stack->frames.items[0].line, active_foreign = 0;
    struct costs *own = open_path(store, stack, &active_foreign)
                            ? lcg_node_line(ARRAY_LAST(store->path).edge->callee, line)
                            : NULL;
    uint32_t label = lcg_store_name(store, stack->label);
    uint32_t branch = own ? find_branch(store, line, label != NONE) : NONE;
    branch = branch == NONE || label == NONE ? branch : lcg_tree_leaf(&store->tree, branch, label);
    if (branch != NONE) {
        lcg_add_costs(own, costs);
        lcg_add_costs(&lcg_branch(&store->tree, branch)->own, costs);
    }
    for (; store->path.count > 0; store->path.count--) {
        struct open_call call = ARRAY_LAST(store->path);
        lcg_charge_call(call.edge, call.charges, branch == NONE ? &nothing : costs, &nothing);
        lcg_close_call(call.edge, call.charges, &active_foreign);
    }
    return branch;
}

bool lcg_store_add_sample(struct store *store, const struct call_stack *stack, uint32_t weight,
                          enum vm_state activity) {
    struct costs costs = {{weight, activity == STATE_WAITING ? weight : 0}};
    uint32_t branch =
        lcg_table_make_room(&store->states) ? lcg_store_observe(store, stack, &costs) : NONE;
    if (branch == NONE) {
        return false;
    }
    uint32_t node = lcg_branch_key(&store->tree, lcg_branch_above_leaf(&store->tree, branch)).node;
    lcg_table_values(&store->states, KEY(node))[activity] += weight;
    store->figures[FIGURE_STACK_READS]++;
    store->figures[FIGURE_STATES + activity] += weight;
    if (!lcg_log_entry(&store->timeline, (struct entry){.kind = ENTRY_TICKS,
                                                        .state = (uint8_t)activity,
                                                        .subject = branch,
                                                        .weight = weight})) {
        return false;
    }
    if (store->log.records.count == MAX_RECORDS) {
        store->figures[FIGURE_DROPPED_RECORDS]++;
        return true;
    }
    return !store->log.goes_in_profile ||
           ARRAY_PUSH(store->log.records, (struct sample){branch, weight, activity, NONE});
}

/* A mark becomes a frame of the routine `dropped`. */
static bool read_branch(struct call_stack *stack, const struct store *store, uint32_t branch,
                        struct routine *dropped) {
    struct branch_key leaf = lcg_branch_key(&store->tree, branch);
    stack->label = leaf.node == TREE_LABEL ? lcg_string(&store->names, leaf.line) : NULL;
    branch = lcg_branch_above_leaf(&store->tree, branch);
    for (stack->frames.count = 0; branch != NONE;) {
        struct branch_key key = lcg_branch_key(&store->tree, branch);
        struct routine *routine =
            lcg_is_mark(key) ? dropped : store->graph.nodes.items[key.node]->routine;
        if (!routine || !ARRAY_PUSH(stack->frames, (struct call_frame){routine, key.line})) {
            return false;
        }
        branch = key.parent;
    }
    return stack->frames.count > 0;
}

bool lcg_store_amend(struct store *store, uint32_t branch, const struct costs *costs,
                     struct call_stack *scratch, struct catalog *catalog) {
    return read_branch(scratch, store, branch, lcg_catalog_stand_in(catalog, NAME_DROPPED)) &&
           lcg_store_observe(store, scratch, costs) != NONE;
}

bool lcg_store_set_text(struct store *store, uint32_t record, const char *text) {
    return record >= store->log.records.count ||
           (store->log.records.items[record].text = lcg_intern_text(&store->log.texts, text)) !=
               NONE;
}
