/* Adds up the stacks that end in the same few callers, and keeps the costliest of them. */
#include "report/chains.h"

#include <stdlib.h>

#include "model/stacks.h"

/* What the stacks that share a chain add up to, and the first of them. */
struct tally {
    uint64_t cost;
    uint32_t node, turn;
};

struct maker {
    const struct summary *summary;
    struct chain_request request;
    struct table trie; /* the shorter chain or NONE, its next function: a tally */
    uint32_t turns;
};

static struct tally *tally_of(const struct maker *maker, uint32_t row) {
    return (struct tally *)lcg_table_row(&maker->trie, row);
}

static uint32_t function_at(const struct profile *profile, uint32_t node) {
    return profile->functions.items[lcg_stack_at(profile, node).function].plain;
}

static bool add_stack(struct maker *maker, uint32_t node, uint64_t cost) {
    const struct profile *profile = maker->summary->profile;
    uint32_t row = NONE;
    for (uint32_t at = node, depth = 0; at != NONE && depth <= maker->request.depth; depth++) {
        row = lcg_table_add(&maker->trie, KEY(row, function_at(profile, at)));
        if (row == NONE) {
            return false;
        }
        at = lcg_stack_at(profile, at).parent;
    }
    struct tally *tally = tally_of(maker, row);
    if (tally->cost == 0) {
        *tally = (struct tally){.node = node, .turn = maker->turns++};
    }
    tally->cost += MIN(cost, UINT64_MAX - tally->cost);
    return true;
}

/* An inclusive cost goes to the outermost of a function's frames, so recursion counts once. */
static bool add_stacks(struct maker *maker) {
    const struct profile *profile = maker->summary->profile;
    struct stack_links *links = lcg_link_stacks(profile, maker->summary->labels.rank);
    uint64_t *below = lcg_array_new(profile->stacks.count, sizeof *below);
    uint32_t *active = lcg_array_new(profile->functions.count, sizeof *active);
    bool *wanted = lcg_array_new(profile->functions.count, sizeof *wanted);
    bool ok = links && below && active && wanted, inclusive = maker->request.by_inclusive;
    for (uint32_t at = 0; ok && at < maker->request.owners.count; at++) {
        wanted[maker->request.owners.items[at].function] = true;
    }
    for (struct stack_walk walk = {profile, links, NONE, false}; ok && lcg_walk_stacks(&walk);) {
        uint32_t id = function_at(profile, walk.node),
                 parent = lcg_stack_at(profile, walk.node).parent;
        active[id] += walk.leaving ? -1 : 1;
        if (!walk.leaving) {
            continue;
        }
        uint64_t cost =
            lcg_table_row(&profile->stacks, walk.node)[maker->summary->event] + below[walk.node];
        if (inclusive && parent != NONE) {
            below[parent] += cost;
        }
        if (wanted[id] && cost > 0 && !(inclusive && active[id])) {
            ok = add_stack(maker, walk.node, cost);
        }
    }
    free(links);
    free(below);
    free(active);
    free(wanted);
    return ok;
}

/* Rows that only lead on to longer chains come last. */
static int compare_tallies(const void *context, uint32_t a, uint32_t b) {
    const struct maker *maker = context;
    const struct profile *profile = maker->summary->profile;
    const struct tally *x = tally_of(maker, a), *y = tally_of(maker, b);
    int order = x->cost && y->cost
                    ? COMPARE(function_at(profile, x->node), function_at(profile, y->node))
                    : 0;
    order = order ? order : COMPARE(y->cost, x->cost);
    return order ? order : COMPARE(x->turn, y->turn);
}

static bool keep(struct chains *chains, const struct maker *maker, const struct tally *tally) {
    const struct profile *profile = maker->summary->profile;
    struct chain chain = {function_at(profile, tally->node), chains->callers.count, 0, tally->cost};
    if (!lcg_chain_of(chains, chain.owner, 0)) {
        chains->starts[chain.owner] = chains->all.count;
    }
    if (chains->all.count - chains->starts[chain.owner] == maker->request.count) {
        return true;
    }
    for (uint32_t node = lcg_stack_at(profile, tally->node).parent;
         node != NONE && chain.length < maker->request.depth; chain.length++) {
        if (!ARRAY_PUSH(chains->callers, function_at(profile, node))) {
            return false;
        }
        node = lcg_stack_at(profile, node).parent;
    }
    return ARRAY_PUSH(chains->all, chain);
}

bool lcg_chains_make(struct chains *chains, const struct summary *summary,
                     struct chain_request request) {
    struct maker maker = {summary, request, .trie.width = sizeof(struct tally) / sizeof(uint64_t)};
    *chains = (struct chains){
        .starts = lcg_array_new(summary->profile->functions.count, sizeof *chains->starts)};
    uint32_t *order = chains->starts && add_stacks(&maker)
                          ? lcg_sorted_ids(maker.trie.count, compare_tallies, &maker)
                          : NULL;
    bool ok = order != NULL;
    for (uint32_t at = 0; ok && at < maker.turns; at++) {
        ok = keep(chains, &maker, tally_of(&maker, order[at]));
    }
    free(order);
    lcg_table_free(&maker.trie);
    return ok;
}

void lcg_chains_free(struct chains *chains) {
    free(chains->all.items);
    free(chains->callers.items);
    free(chains->starts);
    *chains = (struct chains){0};
}

const struct chain *lcg_chain_of(const struct chains *chains, uint32_t owner, uint32_t rank) {
    uint32_t at = chains->starts ? chains->starts[owner] + rank : NONE;
    return at < chains->all.count && chains->all.items[at].owner == owner ? &chains->all.items[at]
                                                                          : NULL;
}
