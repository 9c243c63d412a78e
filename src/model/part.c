/* Copies the chosen costs to their stacks, and derives the rest from those. */
#include "model/part.h"

#include <stdlib.h>

#include "base/text.h"
#include "model/header.h"
#include "model/merge.h"
#include "model/stacks.h"

struct cut {
    struct profile *made;
    const struct profile *whole;
    const struct part *part;
    uint32_t label;    /* in the whole, or NONE for any */
    uint64_t from, to; /* after the first, and up to the second */
    uint32_t *stacks;  /* by the whole's: the new one + 1, or 0 */
    ARRAY(uint32_t) path;
};

static uint32_t copy_text(struct cut *cut, uint32_t text) {
    return lcg_profile_string(cut->made, lcg_text(cut->whole, text));
}

static uint32_t copy_function(struct cut *cut, uint32_t id) {
    struct function function = *lcg_plain(cut->whole, id);
    function.name = copy_text(cut, function.name);
    function.file = copy_text(cut, function.file);
    function.object = copy_text(cut, function.object);
    function.origin.name = copy_text(cut, function.origin.name);
    return lcg_profile_function(cut->made, function);
}

static uint32_t copy_stack(struct cut *cut, uint32_t node) {
    static const uint64_t nothing[MAX_EVENTS];
    for (; node != NONE && !cut->stacks[node]; node = lcg_stack_at(cut->whole, node).parent) {
        if (!ARRAY_PUSH(cut->path, node)) {
            lcg_profile_fail(cut->made, OUT_OF_MEMORY);
        }
    }
    uint32_t copy = node == NONE ? NONE : cut->stacks[node] - 1;
    while (cut->path.count > 0) {
        node = cut->path.items[--cut->path.count];
        struct stack_node frame = lcg_stack_at(cut->whole, node);
        copy = lcg_profile_add_stack(cut->made, copy, copy_function(cut, frame.function),
                                     frame.line, nothing);
        cut->stacks[node] = copy + 1;
    }
    return copy;
}

/* Returns the new label and stack. */
static struct labelled add_costs(struct cut *cut, struct labelled place, const uint64_t *costs) {
    struct profile *made = cut->made;
    place = (struct labelled){copy_text(cut, place.label), copy_stack(cut, place.stack)};
    if (!made->failure) {
        lcg_profile_sum(made, lcg_table_row(&made->stacks, place.stack), costs, made->event_count);
    }
    if (place.label) {
        lcg_profile_add_labelled(made, place, costs);
    }
    return place;
}

static void copy_ticks(struct cut *cut, struct entry ticks, uint64_t start) {
    uint64_t costs[MAX_EVENTS], states[STATE_COUNT] = {0};
    ticks.weight =
        lcg_ticks_until(&ticks, start, cut->to) - lcg_ticks_until(&ticks, start, cut->from);
    if (ticks.weight == 0 || (cut->label != NONE && ticks.label != cut->label)) {
        return;
    }
    lcg_costs_of_ticks(cut->whole, &ticks, costs);
    struct labelled place = add_costs(cut, (struct labelled){ticks.label, ticks.subject}, costs);
    if (!cut->made->failure) {
        cut->made->figures[FIGURE_STATES + ticks.state] += states[ticks.state] = ticks.weight;
        lcg_profile_add_states(cut->made, lcg_stack_at(cut->made, place.stack).function, states);
    }
    ticks.time = MIN(ticks.time, cut->to);
    ticks.subject = place.stack;
    ticks.label = place.label;
    lcg_profile_add_entry(cut->made, ticks);
}

static void copy_timeline(struct cut *cut) {
    const struct timeline *timeline = &cut->whole->timeline;
    struct track_clock clock = lcg_track_clock(cut->whole);
    uint32_t tracks = cut->part->frames.first ? 1 : timeline->tracks.count;
    cut->made->timeline =
        (struct timeline){.origin = timeline->origin, .from = cut->from, .to = cut->to};
    for (uint32_t at = 0; at < tracks; at++) {
        lcg_profile_add_track(cut->made, copy_text(cut, timeline->tracks.items[at]));
    }
    for (uint32_t at = 0; at < timeline->entries.count; at++) {
        struct entry entry = timeline->entries.items[at];
        uint64_t start = lcg_entry_start(&clock, &entry);
        if (entry.track < tracks && entry.kind == ENTRY_TICKS) {
            copy_ticks(cut, entry, start);
        } else if (entry.track < tracks && start >= cut->from && entry.time > cut->from &&
                   entry.time <= cut->to) {
            entry.subject =
                entry.kind == ENTRY_FRAME ? entry.subject : copy_text(cut, entry.subject);
            lcg_profile_add_entry(cut->made, entry);
        }
    }
}

static void copy_label(struct cut *cut) {
    for (uint32_t row = 0; row < cut->whole->labelled.count; row++) {
        if (lcg_labelled_at(cut->whole, row).label == cut->label) {
            add_costs(cut, lcg_labelled_at(cut->whole, row),
                      lcg_table_row(&cut->whole->labelled, row));
        }
    }
}

static bool choose_label(struct cut *cut, struct error *error) {
    const struct profile *whole = cut->whole;
    const char *wanted = cut->part->label;
    for (uint32_t row = 0; wanted && cut->label == NONE && row < whole->labelled.count; row++) {
        uint32_t label = lcg_labelled_at(whole, row).label;
        cut->label = lcg_equal(lcg_text(whole, label), wanted) ? label : NONE;
    }
    return !wanted || cut->label != NONE ||
           lcg_fail(error, "no cost has the label '%s'. %s", wanted,
                    whole->labelled.count ? "report --by=label lists the labels"
                                          : "A program sets one with callgrind.label");
}

static bool choose_frames(struct cut *cut, struct error *error) {
    const struct timeline *timeline = &cut->whole->timeline;
    struct frame_range held = lcg_frames_of(timeline), wanted = cut->part->frames;
    const struct entry *first = lcg_find_frame(timeline, wanted.first);
    const struct entry *last = lcg_find_frame(timeline, wanted.last);
    if (!held.first) {
        return lcg_fail(error, "the timeline has no frames. callgrind.frame() ends each one");
    }
    if (!first || !last) {
        return lcg_fail(error, "there is no frame %u: the timeline has frames %u to %u",
                        first ? wanted.last : wanted.first, held.first, held.last);
    }
    cut->from = MAX(cut->from, first->time - first->length);
    cut->to = MIN(cut->to, last->time);
    return true;
}

#define SECONDS_FORMAT "%llu.%03u"
#define SECONDS(time) (unsigned long long)((time) / 1000000), (unsigned)((time) / 1000 % 1000)

static bool choose_time(struct cut *cut, struct error *error) {
    const struct timeline *timeline = &cut->whole->timeline;
    const struct part *part = cut->part;
    if (!lcg_has_timeline(timeline)) {
        return lcg_fail(error, "the profile has no timeline. " TIMELINE_ADVICE);
    }
    uint64_t length = timeline->to - timeline->origin;
    cut->from = MAX(timeline->from, timeline->origin + MIN(part->from, length));
    cut->to = timeline->origin + (part->has_time ? MIN(part->to, length) : length);
    if (part->frames.first && !choose_frames(cut, error)) {
        return false;
    }
    return cut->from < cut->to ||
           lcg_fail(error,
                    "nothing was recorded then: the timeline runs from " SECONDS_FORMAT
                    " to " SECONDS_FORMAT " s",
                    SECONDS(timeline->from - timeline->origin), SECONDS(length));
}

static void describe(struct cut *cut) {
    struct frame_range frames = cut->part->frames;
    uint64_t origin = cut->whole->timeline.origin;
    struct output text = {0};
    if (frames.first) {
        lcg_printf(&text, frames.first == frames.last ? "frame %u" : "frames %u", frames.first);
    }
    if (frames.first < frames.last) {
        lcg_printf(&text, " to %u", frames.last);
    }
    if (cut->part->has_time) {
        lcg_printf(&text, "%s" SECONDS_FORMAT " to " SECONDS_FORMAT " s", text.length ? "; " : "",
                   SECONDS(cut->from - origin), SECONDS(cut->to - origin));
    }
    if (cut->part->label) {
        lcg_printf(&text, "%slabel %s", text.length ? "; " : "", cut->part->label);
    }
    lcg_profile_add_note(cut->made, NOTE_PART, lcg_output_text(&text));
    if (lcg_output_close(&text) != 0) {
        lcg_profile_fail(cut->made, OUT_OF_MEMORY);
    }
}

bool lcg_select_part(struct profile *made, const struct profile *whole, const struct part *part,
                     struct error *error) {
    struct cut cut = {made, whole, part, .label = NONE};
    bool is_in_time = part->frames.first || part->has_time;
    if (!choose_label(&cut, error) || (is_in_time && !choose_time(&cut, error))) {
        return false;
    }
    lcg_copy_events(made, whole);
    lcg_merge_header(made, whole);
    describe(&cut);
    /* The figures are the whole's. Only a label has its share in each of the recordings. */
    memset(made->figures, 0, sizeof made->figures);
    uint64_t recordings = whole->figures[FIGURE_RECORDINGS];
    made->figures[FIGURE_RECORDINGS] = is_in_time && recordings > 1 ? 0 : recordings;
    made->counts_calls = false;
    made->has_stacks = true;
    made->stacks_by_line = whole->stacks_by_line;
    if ((cut.stacks = lcg_array_new(whole->stacks.count, sizeof *cut.stacks))) {
        (is_in_time ? copy_timeline : copy_label)(&cut);
        lcg_derive_graph(made);
    } else {
        lcg_profile_fail(made, OUT_OF_MEMORY);
    }
    free(cut.stacks);
    free(cut.path.items);
    return !made->failure || lcg_fail(error, "%s", made->failure);
}
