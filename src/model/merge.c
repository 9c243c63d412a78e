/* Adds one profile to another: its header, functions, graph, stacks and samples in turn. */
#include "model/merge.h"

#include <stdlib.h>

#include "base/output.h"
#include "model/compatibility.h"
#include "model/header.h"
#include "model/stacks.h"

struct merge {
    struct profile *sum;
    const struct profile *part;
    uint32_t events[MAX_EVENTS]; /* these all turn the part's numbers into the sum's */
    uint32_t *strings, *functions, *stacks;
    bool *is_given;               /* by the sum's function: one of the part's has become it */
    bool is_left_out[MAX_EVENTS]; /* by the part's event: the sum has a greater one */
    uint64_t costs[MAX_EVENTS];
};

/* Refuses a part whose costs cannot be added, and warns of one that should not be. */
static bool check(struct profile *sum, const struct profile *part, struct error *error) {
    struct compatibility found = lcg_check_compatibility(sum, part);
    if (found.lone_events[NEW]) {
        return lcg_fail(error, "it has the event %s, which the earlier files lack",
                        found.lone_events[NEW]);
    }
    if (found.lone_events[OLD]) {
        return lcg_fail(error, "it lacks the event %s, which the earlier files have",
                        found.lone_events[OLD]);
    }
    if (found.recursion_differs) {
        return lcg_fail(error, "it counts recursion in another way than the earlier files, as only "
                               "one side was made by lua-callgrind");
    }
    if (found.vm == DIFFER) {
        lcg_profile_warn(sum, WARNING_MIXED_VMS);
    }
    if (found.period != AGREE) {
        lcg_profile_warn(sum, WARNING_MIXED_PERIODS);
    }
    if (found.versions_differ) {
        lcg_profile_warn(sum, WARNING_MIXED_VERSIONS);
    }
    return true; /* lcg_profile_add_clock warns of two clocks, here as for joined files. */
}

void lcg_copy_events(struct profile *sum, const struct profile *part) {
    for (uint32_t at = 0; at < part->event_count; at++) {
        const struct event *event = &part->events[at];
        lcg_profile_add_event(sum, lcg_text(part, event->name), lcg_text(part, event->description));
        sum->events[at].unit = event->unit;
        sum->events[at].combination = event->combination;
    }
}

static void clear_column(struct table *table, uint32_t column) {
    for (uint32_t row = 0; row < table->count; row++) {
        lcg_table_row(table, row)[column] = 0;
    }
}

/* Of an event that does not add up, only one side's costs stay, so they still make its total. */
static void match_events(struct merge *merge) {
    struct profile *sum = merge->sum;
    const struct profile *part = merge->part;
    for (uint32_t at = 0; at < part->event_count; at++) {
        uint32_t event = lcg_profile_find_event(sum, lcg_text(part, part->events[at].name));
        merge->events[at] = event;
        if (sum->events[event].combination == COMBINE_BY_GREATEST &&
            !(merge->is_left_out[at] = part->totals[at] <= sum->totals[event])) {
            sum->totals[event] = 0;
            clear_column(&sum->lines, event);
            clear_column(&sum->edges, EDGE_COSTS + event);
            clear_column(&sum->nested, event);
            clear_column(&sum->corrections, event);
            clear_column(&sum->stacks, event);
            clear_column(&sum->labelled, event);
        }
    }
}

static const uint64_t *reorder(struct merge *merge, const uint64_t *costs) {
    for (uint32_t event = 0; event < merge->part->event_count; event++) {
        merge->costs[merge->events[event]] = merge->is_left_out[event] ? 0 : costs[event];
    }
    return merge->costs;
}

void lcg_merge_header(struct profile *sum, const struct profile *part) {
    sum->command =
        sum->command ? sum->command : lcg_profile_string(sum, lcg_text(part, part->command));
    sum->mode = sum->mode ? sum->mode : part->mode;
    sum->counts_calls &= part->counts_calls;
    lcg_profile_add_clock(sum, part->clock);
    lcg_profile_add_time(sum, part->recorded);
    for (uint32_t at = 0; at < part->periods.count; at++) {
        lcg_profile_add_period(sum, part->periods.items[at]);
    }
    for (uint32_t at = 0; at < part->warnings.count; at++) {
        lcg_profile_add_warning(sum, lcg_warning_text(part, at));
    }
    for (uint32_t at = 0; at < part->notes.count; at++) {
        lcg_profile_add_note(sum, lcg_text(part, part->notes.items[at].key),
                             lcg_text(part, part->notes.items[at].value));
    }
    lcg_profile_sum(sum, sum->figures, part->figures, FIGURE_COUNT);
}

static bool differ(uint64_t a, uint64_t b) {
    return a && b && a != b;
}

/*
 * Two files, or two versions of one, may have different code under one name and line. A twin that
 * moves aside for that must not land on another twin of its own part.
 */
static bool is_taken(const struct merge *merge, struct function function) {
    uint32_t id = lcg_profile_find_function(merge->sum, function);
    struct origin ours = function.origin,
                  held = id == NONE ? ours : merge->sum->functions.items[id].origin;
    return differ(ours.source, held.source) ||
           (ours.source && ours.source == held.source && differ(ours.text, held.text)) ||
           (id != NONE && merge->is_given[id]);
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
        function.origin.name = merge->strings[function.origin.name];
        function.context = function.context == NONE ? NONE : merge->functions[function.context];
        if (function.plain != id && !merge->sum->failure) {
            function.twin = merge->sum->functions.items[merge->functions[function.plain]].twin;
        }
        for (; function.plain == id && is_taken(merge, function); function.twin++) {
        }
        merge->functions[id] = lcg_profile_function(merge->sum, function);
        if (!merge->sum->failure) {
            merge->is_given[merge->functions[id]] = true;
        }
    }
}

static struct place place_of(const struct merge *merge, struct place place) {
    return (struct place){merge->functions[place.function], merge->strings[place.file], place.line};
}

static void merge_graph(struct merge *merge) {
    const struct profile *part = merge->part;
    for (uint32_t row = 0; row < part->lines.count; row++) {
        lcg_profile_add_cost(merge->sum, place_of(merge, lcg_line_at(part, row)),
                             reorder(merge, lcg_table_row(&part->lines, row)));
    }
    for (uint32_t row = 0; row < part->edges.count; row++) {
        const uint64_t *values = lcg_table_row(&part->edges, row);
        lcg_profile_add_call(merge->sum, place_of(merge, lcg_call_site(lcg_edge_at(part, row))),
                             merge->functions[lcg_edge_at(part, row).callee], values[EDGE_CALLS],
                             reorder(merge, values + EDGE_COSTS));
    }
    for (uint32_t row = 0; row < part->nested.count; row++) {
        lcg_profile_add_nested(merge->sum, merge->functions[lcg_nested_at(part, row)],
                               reorder(merge, lcg_table_row(&part->nested, row)));
    }
    for (uint32_t row = 0; row < part->corrections.count; row++) {
        struct correction correction = lcg_correction_at(part, row);
        correction.caller = merge->functions[correction.caller];
        correction.callee = correction.callee == NONE ? NONE : merge->functions[correction.callee];
        lcg_profile_add_correction(merge->sum, correction,
                                   reorder(merge, lcg_table_row(&part->corrections, row)));
    }
}

static void merge_stacks(struct merge *merge, bool is_first) {
    static const uint64_t nothing[MAX_EVENTS];
    struct profile *sum = merge->sum;
    const struct profile *part = merge->part;
    if (!is_first && sum->has_stacks != part->has_stacks) {
        lcg_drop_partial_stacks(sum);
    }
    sum->stacks_by_line |= part->stacks_by_line;
    sum->has_stacks = part->has_stacks && (is_first || sum->has_stacks);
    bool are_needed = sum->has_stacks || part->labelled.count > 0;
    for (uint32_t node = 0; are_needed && node < part->stacks.count; node++) {
        struct stack_node frame = lcg_stack_at(part, node);
        merge->stacks[node] = lcg_profile_add_stack(
            sum, frame.parent == NONE ? NONE : merge->stacks[frame.parent],
            merge->functions[frame.function], frame.line,
            sum->has_stacks ? reorder(merge, lcg_table_row(&part->stacks, node)) : nothing);
    }
    for (uint32_t row = 0; row < part->labelled.count; row++) {
        struct labelled own = lcg_labelled_at(part, row);
        lcg_profile_add_labelled(
            sum, (struct labelled){merge->strings[own.label], merge->stacks[own.stack]},
            reorder(merge, lcg_table_row(&part->labelled, row)));
    }
}

/* Timelines that ran side by side become tracks of one. Others have no common order. */
static bool timelines_fit(const struct profile *sum, const struct profile *part) {
    const struct timeline *ours = &sum->timeline, *theirs = &part->timeline;
    bool are_stretches_of_one =
        ours->origin == theirs->origin && (ours->from >= theirs->to || theirs->from >= ours->to);
    return lcg_has_timeline(ours) && lcg_has_timeline(theirs) && sum->periods.count == 1 &&
           !are_stretches_of_one && ours->origin <= theirs->to && theirs->origin <= ours->to &&
           ours->tracks.count + theirs->tracks.count <= MAX_TRACKS;
}

static struct entry entry_of(const struct merge *merge, struct entry entry, uint32_t first_track) {
    entry.track += first_track;
    if (entry.kind == ENTRY_TICKS) {
        entry.subject = merge->stacks[entry.subject];
        entry.label = merge->strings[entry.label];
    } else if (entry.kind != ENTRY_FRAME) {
        entry.subject = merge->strings[entry.subject];
    }
    return entry;
}

/* From the latest entry back, so that it needs no second array. */
static void interleave_entries(struct merge *merge, uint32_t first_track) {
    struct timeline *ours = &merge->sum->timeline;
    const struct timeline *theirs = &merge->part->timeline;
    uint32_t own = ours->entries.count;
    size_t all = own;
    for (uint32_t at = 0; at < theirs->entries.count; at++) {
        all += first_track == 0 || theirs->entries.items[at].kind != ENTRY_FRAME;
    }
    if (!ARRAY_RESERVE(ours->entries, all)) {
        lcg_profile_fail(merge->sum, OUT_OF_MEMORY);
        return;
    }
    ours->entries.count = (uint32_t)all;
    for (uint32_t at = theirs->entries.count; at-- > 0;) {
        struct entry entry = entry_of(merge, theirs->entries.items[at], first_track);
        while (own > 0 && ours->entries.items[own - 1].time > entry.time) {
            ours->entries.items[--all] = ours->entries.items[--own];
        }
        if (first_track == 0 || entry.kind != ENTRY_FRAME) {
            ours->entries.items[--all] = entry;
        }
    }
}

/* Workers often run the same file, so a name that is taken gets the track's number. */
static void add_track(struct profile *sum, uint32_t name) {
    for (uint32_t at = 0; at < sum->timeline.tracks.count; at++) {
        if (sum->timeline.tracks.items[at] == name) {
            struct output text = {0};
            lcg_printf(&text, "%s #%u", lcg_text(sum, name), sum->timeline.tracks.count + 1);
            name = text.error ? name : lcg_profile_string(sum, lcg_output_text(&text));
            lcg_output_close(&text);
            break;
        }
    }
    lcg_profile_add_track(sum, name);
}

static void merge_timelines(struct merge *merge, bool is_first) {
    struct timeline *ours = &merge->sum->timeline;
    const struct timeline *theirs = &merge->part->timeline;
    if (merge->sum->failure || !(lcg_has_timeline(ours) || lcg_has_timeline(theirs))) {
        return;
    }
    if (is_first) {
        *ours = (struct timeline){.origin = theirs->origin, .from = theirs->from};
    } else if (!timelines_fit(merge->sum, merge->part)) {
        lcg_profile_warn(merge->sum, WARNING_TIMELINES_APART);
        lcg_timeline_free(ours);
        return;
    }
    ours->from = ours->from > ours->origin ? ours->from : MIN(ours->from, theirs->from);
    ours->origin = MIN(ours->origin, theirs->origin);
    ours->to = MAX(ours->to, theirs->to);
    interleave_entries(merge, ours->tracks.count);
    for (uint32_t at = 0; at < theirs->tracks.count; at++) {
        add_track(merge->sum, merge->strings[theirs->tracks.items[at]]);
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

static void merge_states_and_causes(struct merge *merge) {
    const struct profile *part = merge->part;
    for (uint32_t row = 0; row < part->states.count; row++) {
        lcg_profile_add_states(merge->sum, merge->functions[lcg_states_at(part, row)],
                               lcg_table_row(&part->states, row));
    }
    for (uint32_t row = 0; row < part->jit_causes.count; row++) {
        struct jit_cause cause = lcg_jit_cause_at(part, row);
        cause.reason = merge->strings[cause.reason];
        cause.detail = merge->strings[cause.detail];
        cause.file = merge->strings[cause.file];
        lcg_profile_add_jit_cause(merge->sum, cause, lcg_table_row(&part->jit_causes, row));
    }
}

/* "There are no samples" may have been true of a part, such as an idle worker. */
static void take_back_emptiness(struct profile *sum) {
    lcg_profile_withdraw(sum, WARNING_TOO_SHORT);
    lcg_profile_withdraw(sum, WARNING_TOO_LITTLE_CPU);
    if (lcg_profile_withdraw(sum, WARNING_TICKS_HELD_BACK)) {
        lcg_profile_warn(sum, WARNING_PART_WITHOUT_TICKS);
    }
}

void lcg_merge_unchecked(struct profile *sum, const struct profile *part) {
    struct merge merge = {.sum = sum, .part = part};
    bool is_first = sum->event_count == 0;
    if (is_first) {
        lcg_copy_events(sum, part);
    }
    merge.strings = lcg_array_new(part->strings.all.count, sizeof(uint32_t));
    merge.functions = lcg_array_new(part->functions.count, sizeof(uint32_t));
    merge.stacks = lcg_array_new(part->stacks.count, sizeof(uint32_t));
    /* A node may bring its plain function with it. */
    merge.is_given =
        lcg_array_new(sum->functions.count + 2 * (size_t)part->functions.count, sizeof(bool));
    if (merge.strings && merge.functions && merge.stacks && merge.is_given && !sum->failure) {
        match_events(&merge);
        lcg_merge_header(sum, part);
        merge_functions(&merge);
        merge_graph(&merge);
        merge_stacks(&merge, is_first);
        merge_samples(&merge);
        merge_timelines(&merge, is_first);
        merge_states_and_causes(&merge);
    } else {
        lcg_profile_fail(sum, OUT_OF_MEMORY);
    }
    if (sum->totals[0] > 0) {
        take_back_emptiness(sum);
    }
    free(merge.is_given);
    free(merge.strings);
    free(merge.functions);
    free(merge.stacks);
}

bool lcg_profile_merge(struct profile *sum, const struct profile *part, struct error *error) {
    if (sum->event_count > 0 && !check(sum, part, error)) {
        return false;
    }
    lcg_merge_unchecked(sum, part);
    return !sum->failure || lcg_fail(error, "%s", sum->failure);
}
