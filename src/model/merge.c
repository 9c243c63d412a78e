#include "model/merge.h"

#include <stdlib.h>

#include "base/text.h"
#include "model/stacks.h"

struct merge {
    struct profile *sum;
    const struct profile *part;
    uint32_t events[MAX_EVENTS]; /* these all turn the part's numbers into the sum's */
    uint32_t *strings, *functions, *stacks;
    uint64_t costs[MAX_EVENTS];
};

static bool match_events(struct merge *merge, struct error *error) {
    struct profile *sum = merge->sum;
    const struct profile *part = merge->part;
    bool is_first = sum->event_count == 0;
    for (uint32_t event = 0; event < part->event_count; event++) {
        const char *name = lcg_text(part, part->events[event].name);
        if (is_first) {
            lcg_profile_add_event(sum, name, lcg_text(part, part->events[event].description));
        }
        if ((merge->events[event] = lcg_profile_find_event(sum, name)) == NONE && !sum->failure) {
            return lcg_fail(error, "it has the event %s, which the earlier files lack", name);
        }
    }
    for (uint32_t event = 0; event < sum->event_count && !sum->failure; event++) {
        const char *name = lcg_text(sum, sum->events[event].name);
        if (lcg_profile_find_event(part, name) == NONE) {
            return lcg_fail(error, "it lacks the event %s, which the earlier files have", name);
        }
    }
    if (!is_first && lcg_profile_has_root(sum) != lcg_profile_has_root(part)) {
        return lcg_fail(error, "it counts recursion in another way than the earlier files, as only "
                               "one side was made by lua-callgrind");
    }
    return !sum->failure || lcg_fail(error, "%s", sum->failure);
}

static const uint64_t *reorder(struct merge *merge, const uint64_t *costs) {
    for (uint32_t event = 0; event < merge->part->event_count; event++) {
        merge->costs[merge->events[event]] = costs[event];
    }
    return merge->costs;
}

static const char *interval_of(const struct profile *profile) {
    const char *interval = lcg_profile_note(profile, NOTE_INTERVAL);
    return interval ? interval : "";
}

static void merge_header(struct profile *sum, const struct profile *part, bool is_first) {
    const char *vm = lcg_profile_note(sum, NOTE_VM), *other_vm = lcg_profile_note(part, NOTE_VM);
    if (vm && other_vm && !lcg_equal(vm, other_vm)) {
        lcg_profile_add_note(sum, NOTE_WARNING, "this adds up profiles from different VMs");
    }
    if (!is_first && !lcg_equal(interval_of(sum), interval_of(part))) {
        lcg_profile_add_note(
            sum, NOTE_WARNING,
            "this adds up samples of different intervals, so their shares are not shares of time");
    }
    sum->command =
        sum->command ? sum->command : lcg_profile_string(sum, lcg_text(part, part->command));
    for (uint32_t at = 0; at < part->notes.count; at++) {
        lcg_profile_add_note(sum, lcg_text(part, part->notes.items[at].key),
                             lcg_text(part, part->notes.items[at].value));
    }
    lcg_profile_sum(sum, sum->figures, part->figures, FIGURE_COUNT);
}

static void merge_functions(struct merge *merge) {
    const struct profile *part = merge->part;
    for (uint32_t id = 0; id < part->strings.all.count; id++) {
        merge->strings[id] = lcg_profile_string(merge->sum, lcg_text(part, id));
    }
    for (uint32_t id = 0; id < part->functions.count; id++) {
        struct function function = part->functions.items[id];
        function.name = merge->strings[function.name];
        function.file = merge->strings[function.file];
        function.object = merge->strings[function.object];
        function.context = function.context == NONE ? NONE : merge->functions[function.context];
        merge->functions[id] = lcg_profile_function(merge->sum, function);
    }
}

static struct place place_of(const struct merge *merge, struct key key) {
    return (struct place){merge->functions[key.a], merge->strings[key.b], key.c};
}

static void merge_graph(struct merge *merge) {
    const struct profile *part = merge->part;
    for (uint32_t row = 0; row < part->lines.count; row++) {
        lcg_profile_add_cost(merge->sum, place_of(merge, part->lines.keys[row]),
                             reorder(merge, lcg_table_row(&part->lines, row)));
    }
    for (uint32_t row = 0; row < part->edges.count; row++) {
        const uint64_t *values = lcg_table_row(&part->edges, row);
        lcg_profile_add_call(merge->sum, place_of(merge, part->edges.keys[row]),
                             merge->functions[part->edges.keys[row].d], values[EDGE_CALLS],
                             reorder(merge, values + EDGE_COSTS));
    }
    for (uint32_t row = 0; row < part->nested.count; row++) {
        lcg_profile_add_nested(merge->sum, merge->functions[part->nested.keys[row].a],
                               reorder(merge, lcg_table_row(&part->nested, row)));
    }
}

static void merge_stacks(struct merge *merge, bool is_first) {
    struct profile *sum = merge->sum;
    const struct profile *part = merge->part;
    if (!is_first && sum->has_stacks != part->has_stacks) {
        lcg_drop_partial_stacks(sum);
    }
    sum->stacks_by_line |= part->stacks_by_line;
    sum->has_stacks = part->has_stacks && (is_first || sum->has_stacks);
    for (uint32_t node = 0; sum->has_stacks && node < part->stacks.count; node++) {
        struct key key = part->stacks.keys[node];
        merge->stacks[node] = lcg_profile_add_stack(
            sum, key.a == NONE ? NONE : merge->stacks[key.a], merge->functions[key.b], key.c,
            reorder(merge, lcg_table_row(&part->stacks, node)));
    }
}

static void merge_samples(struct merge *merge) {
    struct profile *sum = merge->sum;
    const struct profile *part = merge->part;
    bool all_kept = sum->has_samples && part->has_samples;
    sum->has_samples = sum->has_stacks && (sum->has_samples || part->has_samples);
    if (!sum->has_samples) {
        sum->samples.count = 0;
        return;
    }
    for (uint32_t at = 0; at < part->samples.count; at++) {
        struct sample sample = part->samples.items[at];
        sample.stack = merge->stacks[sample.stack];
        sample.text = merge->strings[sample.text];
        lcg_profile_add_sample(sum, sample);
    }
    /* The stack reads of a side that kept no records count as dropped. */
    uint64_t reads = sum->figures[FIGURE_STACK_READS],
             *dropped = &sum->figures[FIGURE_DROPPED_RECORDS];
    if (!all_kept && reads > sum->samples.count) {
        *dropped = MAX(*dropped, reads - sum->samples.count);
    }
}

bool lcg_profile_merge(struct profile *sum, const struct profile *part, struct error *error) {
    struct merge merge = {.sum = sum, .part = part};
    bool is_first = sum->event_count == 0;
    if (!match_events(&merge, error)) {
        return false;
    }
    merge.strings = lcg_array_new(part->strings.all.count, sizeof(uint32_t));
    merge.functions = lcg_array_new(part->functions.count, sizeof(uint32_t));
    merge.stacks = lcg_array_new(part->stacks.count, sizeof(uint32_t));
    if (merge.strings && merge.functions && merge.stacks) {
        merge_header(sum, part, is_first);
        merge_functions(&merge);
        merge_graph(&merge);
        merge_stacks(&merge, is_first);
        merge_samples(&merge);
    } else {
        lcg_profile_fail(sum, OUT_OF_MEMORY);
    }
    free(merge.strings);
    free(merge.functions);
    free(merge.stacks);
    return !sum->failure || lcg_fail(error, "%s", sum->failure);
}
