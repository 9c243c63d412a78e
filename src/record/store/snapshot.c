/* Turns nodes into functions, and then copies the lines, edges, stacks, log and timeline in turn.
 */
#include "record/store/snapshot.h"

#include <stdlib.h>

#include "model/header.h"
#include "record/store/emptying.h"

struct copy {
    struct profile *profile;
    const struct store *store;
    const struct graph *graph;
    struct function *plain; /* by node id; for plain nodes */
    uint32_t *ids;          /* by node id: the profile's function */
    bool *used_branches, *used_nodes;
    struct costs chosen;
    struct entry_span entries;
    const char *track;
};

static struct origin origin_of(struct profile *profile, const struct routine *routine) {
    const char *name = routine->defined_name;
    return (struct origin){routine->source, routine->text,
                           lcg_profile_string(profile, name ? name : "")};
}

static uint64_t rank_of(const struct routine *routine) {
    return routine && routine->chunk ? routine->rank + routine->chunk->rank : 0;
}

static const char *file_of(const struct chunks *chunks, const struct routine *routine) {
    return !routine || routine->native ? FILE_NATIVE
           : routine->builtin          ? FILE_BUILTIN
                                       : lcg_chunk_file(chunks, routine->chunk);
}

static struct function describe(struct profile *profile, const struct chunks *chunks,
                                const struct routine *routine) {
    return (struct function){
        .name = lcg_profile_string(profile, routine ? routine->name : NAME_ROOT),
        .file = lcg_profile_string(profile, file_of(chunks, routine)),
        .line = routine ? routine->line : 0,
        .context = NONE,
        .origin = routine ? origin_of(profile, routine) : (struct origin){0},
    };
}

/*
 * Namesakes with equal marks become one function. C functions come and go as closures, so they
 * are kept apart only where adding them up could count a cost twice.
 */
static uint64_t mark_of(const struct node *node) {
    if (!node->routine || !node->routine->native) {
        return rank_of(node->routine);
    }
    return !node->calls_out ? 0 : node->overlaps ? ~(uint64_t)node->id : node->routine->native_code;
}

/* Addresses differ from run to run, so C functions stay in the order of their first calls. */
static int compare_nodes(const void *context, uint32_t a, uint32_t b) {
    const struct graph *graph = context;
    const struct routine *x = graph->nodes.items[a]->routine, *y = graph->nodes.items[b]->routine;
    return COMPARE(rank_of(x), rank_of(y));
}

static bool number_twins(struct copy *copy) {
    struct table places = {.width = 1}, twins = {.width = 1};
    uint32_t *order = lcg_sorted_ids(copy->graph->nodes.count, compare_nodes, copy->graph);
    bool ok = order != NULL;
    for (uint32_t at = 0; ok && at < copy->graph->nodes.count; at++) {
        const struct node *node = copy->graph->nodes.items[order[at]];
        struct function *function = &copy->plain[node->id];
        if (node != node->plain) {
            continue;
        }
        uint32_t place =
            lcg_table_add(&places, KEY(function->name, function->file, function->line));
        uint64_t *twin = lcg_table_values(&twins, lcg_key_of_words(place, mark_of(node)));
        if ((ok = place != NONE && twin)) {
            *twin = *twin ? *twin : ++*lcg_table_row(&places, place);
            function->twin = (uint32_t)*twin - 1;
        }
    }
    free(order);
    lcg_table_free(&places);
    lcg_table_free(&twins);
    return ok;
}

static const uint64_t *choose(struct copy *copy, const struct costs *costs) {
    for (int counter = 0, event = 0; counter < COUNTER_COUNT; counter++) {
        if (copy->store->columns & 1 << counter) {
            copy->chosen.of[event++] = costs->of[counter];
        }
    }
    return copy->chosen.of;
}

static struct place place_of(const struct copy *copy, const struct node *node, uint32_t line) {
    return (struct place){copy->ids[node->id], copy->plain[node->plain->id].file, line};
}

static void copy_node(struct copy *copy, const struct node *node) {
    /* Memory may have run out before its first call. */
    if (!copy->used_nodes[node->id] || (node->routine && node->plain->edges_in == 0)) {
        return;
    }
    struct function function = copy->plain[node->plain->id];
    function.level = node->level;
    if (node->context && node->plain->calls_out) {
        function.context = copy->ids[node->context->id];
    }
    copy->ids[node->id] = lcg_profile_function(copy->profile, function);
    for (uint32_t at = 0; at < node->lines.count; at++) {
        lcg_profile_add_cost(copy->profile, place_of(copy, node, node->first_line + at),
                             choose(copy, &node->lines.items[at]));
    }
    lcg_profile_add_cost(copy->profile, place_of(copy, node, 0), choose(copy, &node->unplaced));
    lcg_profile_add_nested(copy->profile, copy->ids[node->id], choose(copy, &node->nested));
}

static void copy_edge(struct copy *copy, const struct edge *edge) {
    lcg_profile_add_call(copy->profile, place_of(copy, edge->caller, edge->line),
                         copy->ids[edge->callee->id], edge->calls, choose(copy, &edge->costs));
}

/* A tally holds the true cost of the edges that have it. The profile gets the difference. */
static void copy_tally(struct copy *copy, uint32_t id, const struct costs *in_edges) {
    struct call call = KEY_AT(struct call, &copy->graph->tally_index, id);
    const struct costs *exact = &copy->graph->tallies.items[id]->costs;
    for (uint32_t is_omitted = 0; is_omitted < 2; is_omitted++) {
        const struct costs *more = is_omitted ? exact : in_edges;
        const struct costs *less = is_omitted ? in_edges : exact;
        struct costs excess;
        for (int column = 0; column < COUNTER_COUNT; column++) {
            excess.of[column] = more->of[column] - MIN(more->of[column], less->of[column]);
        }
        struct correction correction = {copy->ids[call.caller], call.line,
                                        call.callee == NONE ? NONE : copy->ids[call.callee],
                                        is_omitted};
        lcg_profile_add_correction(copy->profile, correction, choose(copy, &excess));
    }
}

static void copy_tallies(struct copy *copy) {
    const struct graph *graph = copy->graph;
    struct costs *in_edges = lcg_array_new(graph->tallies.count, sizeof *in_edges);
    if (!in_edges) {
        lcg_profile_fail(copy->profile, OUT_OF_MEMORY);
        return;
    }
    for (uint32_t id = 0; id < graph->edges.count; id++) {
        const struct edge *edge = graph->edges.items[id];
        for (int at = 0; at < CALLS_BY_BOTH && edge->tallies[at]; at++) {
            lcg_add_costs(&in_edges[edge->tallies[at]->id], &edge->costs);
        }
    }
    for (uint32_t id = 0; id < graph->tallies.count; id++) {
        copy_tally(copy, id, &in_edges[id]);
    }
    free(in_edges);
}

static void copy_graph(struct copy *copy) {
    struct profile *profile = copy->profile;
    for (uint32_t id = 0; id < copy->graph->nodes.count; id++) {
        copy_node(copy, copy->graph->nodes.items[id]);
    }
    for (uint32_t id = 0; id < copy->graph->edges.count; id++) {
        if (lcg_edge_is_used(copy->store, copy->graph->edges.items[id])) {
            copy_edge(copy, copy->graph->edges.items[id]);
        }
    }
    for (uint32_t row = 0; !profile->counts_calls && row < profile->edges.count; row++) {
        lcg_table_row(&profile->edges, row)[EDGE_CALLS] = 1; /* Namesakes' edges have added up. */
    }
}

/* `stacks` has the profile's node for each branch. */
static void copy_log(struct profile *profile, const struct sample_log *log,
                     const uint32_t *stacks) {
    profile->has_samples = true;
    for (uint32_t at = 0; at < log->records.count; at++) {
        struct sample sample = log->records.items[at];
        sample.stack = stacks[sample.stack];
        sample.text = sample.text == NONE
                          ? 0
                          : lcg_profile_string(profile, lcg_string(&log->texts, sample.text));
        lcg_profile_add_sample(profile, sample);
    }
}

static uint32_t label_of(const struct copy *copy, uint32_t branch) {
    struct branch_key key = lcg_branch_key(&copy->store->tree, branch);
    return key.node == TREE_LABEL
               ? lcg_profile_string(copy->profile, lcg_string(&copy->store->names, key.line))
               : 0;
}

/* A frame that has lost its first entries is left out. */
static void copy_timeline(struct copy *copy, const uint32_t *stacks) {
    struct profile *profile = copy->profile;
    const struct timeline_log *log = &copy->store->timeline;
    uint32_t end = MIN(copy->entries.end, log->count);
    profile->timeline = (struct timeline){log->origin, log->from, .to = log->to};
    lcg_profile_add_track(profile, lcg_profile_string(profile, copy->track));
    for (uint32_t at = copy->entries.first; at < end; at++) {
        struct entry entry = *lcg_logged_entry(log, at);
        if (entry.kind == ENTRY_TICKS) {
            entry.label = label_of(copy, entry.subject);
            entry.subject = stacks[entry.subject];
        } else if (entry.kind == ENTRY_MARK) {
            entry.subject = lcg_profile_string(profile, entry.own_text);
            entry.own_text = NULL;
        } else if (entry.kind == ENTRY_COUNTER) {
            entry.subject =
                lcg_profile_string(profile, lcg_string(&copy->store->names, entry.subject));
        }
        if (entry.kind != ENTRY_FRAME || entry.time - entry.length >= log->from) {
            lcg_profile_add_entry(profile, entry);
        }
    }
}

/* Returns the profile's stack. A leaf's costs go to the stack above it, and to its label. */
static uint32_t copy_branch(struct copy *copy, uint32_t id, const uint32_t *stacks) {
    static const struct costs nothing;
    struct profile *profile = copy->profile;
    const struct tree *tree = &copy->store->tree;
    const struct costs *own = &lcg_branch(tree, id)->own;
    struct branch_key key = lcg_branch_key(tree, lcg_branch_above_leaf(tree, id));
    uint32_t function = lcg_is_mark(key)
                            ? lcg_profile_named_function(profile, NAME_DROPPED, FILE_NATIVE, 0)
                            : copy->ids[key.node];
    uint32_t stack =
        lcg_profile_add_stack(profile, key.parent == NONE ? NONE : stacks[key.parent], function,
                              key.line, choose(copy, profile->has_stacks ? own : &nothing));
    if (label_of(copy, id)) {
        lcg_profile_add_labelled(profile, (struct labelled){label_of(copy, id), stack},
                                 choose(copy, own));
    }
    return stack;
}

static void copy_tree(struct copy *copy) {
    struct profile *profile = copy->profile;
    const struct tree *tree = &copy->store->tree;
    uint32_t *stacks = lcg_array_new(tree->branches.count, sizeof *stacks);
    if (!stacks) {
        lcg_profile_fail(profile, OUT_OF_MEMORY);
        return;
    }
    profile->has_stacks = tree->max_depth > 0 && !tree->is_for_labels;
    profile->stacks_by_line = copy->store->keeps_lines;
    for (uint32_t id = 0; id < tree->branches.count; id++) {
        stacks[id] = copy->used_branches[id] ? copy_branch(copy, id, stacks) : NONE;
    }
    if (copy->store->log.goes_in_profile) {
        copy_log(profile, &copy->store->log, stacks);
    }
    if (copy->store->timeline.window && copy->entries.end > 0) {
        copy_timeline(copy, stacks);
    }
    free(stacks);
}

static void copy_states(struct copy *copy) {
    const struct table *states = &copy->store->states;
    for (uint32_t row = 0; row < states->count; row++) {
        lcg_profile_add_states(copy->profile, copy->ids[KEY_AT(uint32_t, states, row)],
                               lcg_table_row(states, row));
    }
}

static void copy_jit_causes(struct profile *profile, const struct table *costs,
                            const struct state *state) {
    for (uint32_t row = 0; row < costs->count; row++) {
        struct logged_cause logged =
            state->jit_watch.log.causes.items[KEY_AT(uint32_t, costs, row)];
        const char *file = logged.routine ? file_of(&state->catalog.chunks, logged.routine) : "";
        struct jit_cause cause = {lcg_profile_string(profile, lcg_jit_reasons[logged.reason].key),
                                  lcg_profile_string(profile, logged.detail ? logged.detail : ""),
                                  lcg_profile_string(profile, file), logged.line};
        lcg_profile_add_jit_cause(profile, cause, lcg_table_row(costs, row));
    }
}

static void copy_header(struct profile *profile, const struct store *store) {
    unsigned warnings = store->warnings | store->tree.was_too_deep << WARNING_STACKS_TOO_DEEP |
                        store->tree.was_full << WARNING_STACKS_TOO_MANY |
                        store->tree.has_dropped_labels << WARNING_LABELS_DROPPED |
                        store->timeline.was_full << WARNING_TIMELINE_FULL;
    for (enum warning_kind kind = 0; kind < WARNING_KINDS_OF_RECORDINGS; kind++) {
        if (warnings & 1U << kind) {
            lcg_profile_warn(profile, kind);
        }
    }
    memcpy(profile->figures, store->figures, sizeof profile->figures);
    profile->recorded = store->recorded;
}

void lcg_snapshot(struct profile *profile, const struct store *store, const struct state *state,
                  struct entry_span entries) {
    const struct chunks *chunks = &state->catalog.chunks;
    const struct graph *graph = &store->graph;
    struct copy copy = {.profile = profile,
                        .store = store,
                        .graph = graph,
                        .entries = entries,
                        .track = state->track ? state->track : "main",
                        .plain = lcg_array_new(graph->nodes.count, sizeof *copy.plain),
                        .ids = lcg_array_new(graph->nodes.count, sizeof *copy.ids)};
    copy.used_branches = lcg_used_branches(store);
    copy.used_nodes = copy.used_branches ? lcg_used_nodes(store, copy.used_branches) : NULL;
    copy_header(profile, store);
    for (uint32_t id = 0; copy.plain && id < graph->nodes.count; id++) {
        if (graph->nodes.items[id]->plain->id == id) {
            copy.plain[id] = describe(profile, chunks, graph->nodes.items[id]->routine);
        }
    }
    if (copy.plain && copy.ids && copy.used_nodes && number_twins(&copy)) {
        copy_graph(&copy);
        copy_tallies(&copy);
        copy_tree(&copy);
        copy_states(&copy);
        copy_jit_causes(profile, &store->jit_causes, state);
    } else {
        lcg_profile_fail(profile, OUT_OF_MEMORY);
    }
    free(copy.plain);
    free(copy.ids);
    free(copy.used_branches);
    free(copy.used_nodes);
}
