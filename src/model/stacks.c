/* Walks the tree of stacks, and derives a call graph from it. */
#include "model/stacks.h"

#include <stdlib.h>

#include "model/calls.h"

struct sibling_order {
    const struct profile *profile;
    const uint32_t *rank;
};

static int compare_siblings(const void *context, uint32_t a, uint32_t b) {
    const struct sibling_order *order = context;
    struct stack_node x = lcg_stack_at(order->profile, a), y = lcg_stack_at(order->profile, b);
    return x.function != y.function && order->rank
               ? COMPARE(order->rank[x.function], order->rank[y.function])
               : COMPARE(x.line, y.line);
}

struct stack_links *lcg_link_stacks(const struct profile *profile, const uint32_t *rank) {
    uint32_t count = profile->stacks.count;
    struct stack_links *links = lcg_array_new((size_t)count + 1, sizeof *links);
    uint32_t *order =
        lcg_sorted_ids(count, compare_siblings, &(struct sibling_order){profile, rank});
    if (links && order) {
        memset(links, 0xff, ((size_t)count + 1) * sizeof *links);
        for (uint32_t at = count; at-- > 0;) {
            struct stack_links *parent =
                &links[MIN(lcg_stack_at(profile, order[at]).parent, count)];
            links[order[at]].sibling = parent->child;
            parent->child = order[at];
        }
    } else {
        free(links);
        links = NULL;
    }
    free(order);
    return links;
}

bool lcg_walk_stacks(struct stack_walk *walk) {
    const struct stack_links *links = &walk->links[MIN(walk->node, walk->profile->stacks.count)];
    uint32_t next = walk->leaving ? links->sibling : links->child;
    if (next != NONE) {
        walk->node = next;
    } else if (walk->leaving) {
        walk->node = lcg_stack_at(walk->profile, walk->node).parent;
    }
    walk->leaving = next == NONE;
    return walk->node != NONE;
}

static int compare_ranked(const void *a, const void *b) {
    const struct ranked_stack *x = a, *y = b;
    return x->cost != y->cost ? COMPARE(y->cost, x->cost) : COMPARE(x->node, y->node);
}

bool lcg_rank_stacks(struct ranked_stacks *ranked, const struct profile *profile, uint32_t event) {
    enum { NODE, COST };
    struct table merged = {.width = 2}; /* by the parent's row and the plain function */
    uint32_t *rows = lcg_array_new(profile->stacks.count, sizeof *rows);
    bool ok = rows != NULL;
    for (uint32_t node = 0; ok && node < profile->stacks.count; node++) {
        struct stack_node frame = lcg_stack_at(profile, node);
        rows[node] = lcg_table_add(&merged, KEY(frame.parent == NONE ? NONE : rows[frame.parent],
                                                profile->functions.items[frame.function].plain));
        if ((ok = rows[node] != NONE)) {
            lcg_table_row(&merged, rows[node])[NODE] = node;
            lcg_table_row(&merged, rows[node])[COST] +=
                lcg_table_row(&profile->stacks, node)[event];
        }
    }
    for (uint32_t row = 0; ok && row < merged.count; row++) {
        const uint64_t *values = lcg_table_row(&merged, row);
        ok = values[COST] == 0 ||
             ARRAY_PUSH(ranked->all, (struct ranked_stack){(uint32_t)values[NODE], values[COST]});
    }
    if (ranked->all.count > 0) {
        qsort(ranked->all.items, ranked->all.count, sizeof *ranked->all.items, compare_ranked);
    }
    free(rows);
    lcg_table_free(&merged);
    return ok;
}

void lcg_drop_partial_stacks(struct profile *profile) {
    lcg_profile_warn(profile, WARNING_PARTIAL_STACKS);
    if (profile->labelled.count == 0) {
        lcg_table_free(&profile->stacks);
    } else {
        memset(profile->stacks.values, 0,
               (size_t)profile->stacks.count * profile->stacks.width * sizeof(uint64_t));
    }
    lcg_timeline_free(&profile->timeline);
    profile->samples.count = 0;
    profile->has_stacks = profile->has_samples = false;
}

/* How many frames of the stack being walked are this node, and this function under any context. */
struct activity {
    uint32_t node, plain;
};

/*
 * Counts the frame's call in or out of `open_calls`, under each grouping. As it leaves, its cost
 * belongs to the groups that are open no further out, which its edge may or may not say.
 */
static void follow_call(struct profile *profile, struct table *open_calls,
                        const struct stack_walk *walk, const uint64_t *costs, bool is_repeat) {
    struct stack_node frame = lcg_stack_at(profile, walk->node);
    for (enum call_grouping grouping = 1; frame.parent != NONE && grouping <= CALLS_BY_BOTH;
         grouping++) {
        struct stack_node caller = lcg_stack_at(profile, frame.parent);
        struct call call = lcg_group_call(
            (struct call){profile->functions.items[caller.function].plain, 0, caller.line,
                          profile->functions.items[frame.function].plain},
            grouping);
        uint64_t *count = lcg_table_values(open_calls, NAMED_KEY(call));
        if (!count) {
            lcg_profile_fail(profile, OUT_OF_MEMORY);
        } else if (!walk->leaving) {
            ++*count;
        } else if ((--*count == 0) == is_repeat) {
            lcg_profile_add_correction(
                profile, (struct correction){call.caller, call.line, call.callee, is_repeat},
                costs);
        }
    }
}

static void add_frame(struct profile *profile, uint32_t root, uint32_t node, uint64_t *inclusive,
                      bool is_repeat, bool is_nested) {
    static const uint64_t nothing[MAX_EVENTS];
    struct stack_node frame = lcg_stack_at(profile, node);
    struct stack_node caller = frame.parent == NONE ? (struct stack_node){.function = root}
                                                    : lcg_stack_at(profile, frame.parent);
    const struct function *functions = profile->functions.items;
    const uint64_t *own = lcg_table_row(&profile->stacks, node);
    uint64_t *costs = inclusive + (size_t)node * profile->event_count;

    lcg_profile_add_cost(
        profile, (struct place){frame.function, functions[frame.function].file, frame.line}, own);
    lcg_profile_sum(profile, costs, own, profile->event_count);
    if (frame.parent != NONE) {
        lcg_profile_sum(profile, inclusive + (size_t)frame.parent * profile->event_count, costs,
                        profile->event_count);
    }
    lcg_profile_add_call(
        profile, (struct place){caller.function, functions[caller.function].file, caller.line},
        frame.function, 1, is_repeat ? nothing : costs);
    if (is_nested && !is_repeat) {
        lcg_profile_add_nested(profile, frame.function, costs);
    }
}

void lcg_derive_graph(struct profile *profile) {
    uint32_t root = lcg_profile_named_function(profile, NAME_ROOT, FILE_NATIVE, 0);
    struct stack_links *links = lcg_link_stacks(profile, NULL);
    struct activity *active = lcg_array_new(profile->functions.count, sizeof *active);
    uint64_t *inclusive =
        lcg_array_new(profile->stacks.count, profile->event_count * sizeof *inclusive);
    struct table open_calls = {.width = 1};
    if (!links || !active || !inclusive) {
        lcg_profile_fail(profile, OUT_OF_MEMORY);
    }
    for (struct stack_walk walk = {profile, links, NONE, false};
         links && active && inclusive && !profile->failure && lcg_walk_stacks(&walk);) {
        uint32_t id = lcg_stack_at(profile, walk.node).function,
                 plain = profile->functions.items[id].plain;
        active[id].node += walk.leaving ? -1 : 1;
        active[plain].plain += walk.leaving ? -1 : 1;
        if (walk.leaving) {
            add_frame(profile, root, walk.node, inclusive, active[id].node, active[plain].plain);
        }
        follow_call(profile, &open_calls, &walk,
                    inclusive + (size_t)walk.node * profile->event_count, active[id].node);
    }
    for (uint32_t row = 0; row < profile->edges.count; row++) {
        lcg_table_row(&profile->edges, row)[EDGE_CALLS] = 1;
    }
    lcg_table_free(&open_calls);
    free(links);
    free(active);
    free(inclusive);
}
