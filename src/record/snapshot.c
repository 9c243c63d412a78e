#include "record/snapshot.h"

#include <stdlib.h>

#include "model/stacks.h"

struct copy {
    struct profile *profile;
    const struct graph *graph;
    struct function *plain; /* by node id; for plain nodes */
    uint32_t *ids;          /* by node id: the profile's function */
    unsigned counters;
    struct costs chosen;
};

static struct function describe(struct profile *profile, const struct chunks *chunks,
                                const struct routine *routine) {
    char buffer[80];
    const char *file = !routine || routine->native ? FILE_NATIVE
                       : routine->builtin          ? FILE_BUILTIN
                                                   : lcg_chunk_file(chunks, routine->chunk, buffer);
    return (struct function){
        .name = lcg_profile_string(profile, routine ? routine->name : NAME_ROOT),
        .file = lcg_profile_string(profile, file),
        .line = routine ? routine->line : 0,
        .context = NONE,
    };
}

/*
 * Namesakes with equal marks become one function. C functions come and go as closures, so they
 * are kept apart only where adding them up could count a cost twice.
 */
static uint64_t mark_of(const struct node *node) {
    if (!node->routine || !node->routine->native) {
        return node->routine ? node->routine->rank : 0;
    }
    return !node->calls_out ? 0 : node->overlaps ? ~(uint64_t)node->id : node->routine->native_code;
}

/* Addresses differ from run to run, so C functions stay in the order of their first calls. */
static int compare_nodes(const void *context, uint32_t a, uint32_t b) {
    const struct graph *graph = context;
    const struct routine *x = graph->nodes.items[a]->routine, *y = graph->nodes.items[b]->routine;
    return COMPARE(x ? x->rank : 0, y ? y->rank : 0);
}

static bool number_twins(struct copy *copy) {
    struct table places = {.width = 1}, twins = {.width = 1};
    uint32_t *order = lcg_sorted_ids(copy->graph->nodes.count, compare_nodes, copy->graph);
    bool ok = order != NULL;
    for (uint32_t at = 0; ok && at < copy->graph->nodes.count; at++) {
        const struct node *node = copy->graph->nodes.items[order[at]];
        struct function *function = &copy->plain[node->id];
        if (node->context) {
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
        if (copy->counters & 1 << counter) {
            copy->chosen.of[event++] = costs->of[counter];
        }
    }
    return copy->chosen.of;
}

static struct place place_of(const struct copy *copy, const struct node *node, uint32_t line) {
    return (struct place){copy->ids[node->id], copy->plain[node->plain->id].file, line};
}

static void copy_node(struct copy *copy, const struct node *node) {
    if (node->routine && node->routine->native && !node->plain->has_contexts) {
        return;
    }
    struct function function = copy->plain[node->plain->id];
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

/* A sampled node has no branch if the tree ran out of room or memory, and then nothing calls it. */
static void copy_nodes(struct copy *copy, bool needs_branch) {
    const uint32_t wanted = NONE;
    const struct graph *graph = copy->graph;
    for (uint32_t id = 0; needs_branch && id < graph->tree.branches.count; id++) {
        uint32_t node = graph->tree.branches.keys[id].parts[1];
        if (node != TREE_OVERFLOW) {
            copy->ids[node] = wanted;
        }
    }
    for (uint32_t id = 0; id < graph->nodes.count; id++) {
        if (!needs_branch || id == 0 || copy->ids[id] == wanted) {
            copy_node(copy, graph->nodes.items[id]);
        }
    }
}

static void copy_samples(struct profile *profile, const struct samples *samples,
                         const uint32_t *stacks) {
    profile->has_samples = samples->keeps_records;
    for (uint32_t at = 0; samples->keeps_records && at < samples->records.count; at++) {
        struct sample sample = samples->records.items[at];
        sample.stack = stacks[sample.stack];
        sample.text = sample.text == NONE
                          ? 0
                          : lcg_profile_string(profile, lcg_string(&samples->texts, sample.text));
        lcg_profile_add_sample(profile, sample);
    }
    for (uint32_t at = 0; at < samples->captures.count; at++) {
        if (samples->captures.items[at].record < profile->samples.count) {
            profile->samples.items[samples->captures.items[at].record].text =
                lcg_profile_string(profile, "(not formatted)");
        }
    }
    lcg_derive_graph(profile);
}

static void copy_tree(struct copy *copy, const struct samples *samples) {
    const struct tree *tree = &copy->graph->tree;
    uint32_t *ids = lcg_array_new(tree->branches.count, sizeof *ids);
    copy->profile->has_stacks = tree->max_depth > 0;
    for (uint32_t id = 0; ids && id < tree->branches.count; id++) {
        struct key key = tree->branches.keys[id];
        uint32_t function =
            key.parts[1] == TREE_OVERFLOW
                ? lcg_profile_named_function(copy->profile, NAME_DROPPED, FILE_NATIVE, 0)
                : copy->ids[key.parts[1]];
        ids[id] =
            lcg_profile_add_stack(copy->profile, key.parts[0] == NONE ? NONE : ids[key.parts[0]],
                                  function, key.parts[2], choose(copy, &lcg_branch(tree, id)->own));
    }
    if (!ids) {
        lcg_profile_fail(copy->profile, OUT_OF_MEMORY);
    } else if (samples) {
        copy_samples(copy->profile, samples, ids);
    }
    free(ids);
}

void lcg_snapshot(struct profile *profile, const struct graph *graph, const struct chunks *chunks,
                  unsigned counters, const struct samples *samples) {
    struct copy copy = {profile, graph, lcg_array_new(graph->nodes.count, sizeof *copy.plain),
                        lcg_array_new(graph->nodes.count, sizeof *copy.ids), .counters = counters};
    for (uint32_t id = 0; copy.plain && id < graph->nodes.count; id++) {
        if (!graph->nodes.items[id]->context) {
            copy.plain[id] = describe(profile, chunks, graph->nodes.items[id]->routine);
        }
    }
    if (copy.plain && copy.ids && number_twins(&copy)) {
        copy_nodes(&copy, samples != NULL);
        for (uint32_t id = 0; id < graph->edges.count; id++) {
            const struct edge *edge = graph->edges.items[id];
            /* An edge that only a resume opened counts once. */
            lcg_profile_add_call(profile, place_of(&copy, edge->caller, edge->line),
                                 copy.ids[edge->callee->id], MAX(edge->calls, 1),
                                 choose(&copy, &edge->costs));
        }
        copy_tree(&copy, samples);
    } else {
        lcg_profile_fail(profile, OUT_OF_MEMORY);
    }
    free(copy.plain);
    free(copy.ids);
}
