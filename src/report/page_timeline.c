/* Ticks are most of a page, so each is a few small numbers: steps in time, and no names. */
#include "report/page_timeline.h"

#include <stdlib.h>

/* Fills in `numbers`, by text, from 1. */
static void put_labels(struct json *json, const struct profile *profile, uint32_t *numbers) {
    lcg_json_open(json, "labels", '[');
    for (uint32_t row = 0, last = 0; row < profile->labelled.count; row++) {
        uint32_t label = lcg_labelled_at(profile, row).label;
        if (!numbers[label]) {
            numbers[label] = ++last;
            lcg_json_text(json, NULL, lcg_text(profile, label));
        }
    }
    lcg_json_close(json, ']');
    lcg_json_open(json, "labelled", '[');
    for (uint32_t row = 0; row < profile->labelled.count; row++) {
        struct labelled place = lcg_labelled_at(profile, row);
        lcg_json_counts(json, (uint64_t[]){numbers[place.label], place.stack}, 2);
        lcg_json_counts(json, lcg_table_row(&profile->labelled, row), profile->event_count);
    }
    lcg_json_close(json, ']');
}

static void put_track(struct json *json, const struct profile *profile, uint32_t track,
                      const uint32_t *labels) {
    const struct timeline *timeline = &profile->timeline;
    struct track_clock clock = lcg_track_clock(profile);
    uint64_t reached = clock.reached[track] = timeline->origin;
    lcg_json_open(json, NULL, '{');
    lcg_json_text(json, "name", lcg_text(profile, timeline->tracks.items[track]));
    lcg_json_open(json, "ticks", '[');
    for (uint32_t at = 0; at < timeline->entries.count; at++) {
        const struct entry *entry = &timeline->entries.items[at];
        uint64_t start = entry->track == track ? lcg_entry_start(&clock, entry) : 0;
        if (entry->track == track && entry->kind == ENTRY_TICKS) {
            lcg_json_counts(json,
                            (uint64_t[]){start - reached, entry->time - start, entry->subject,
                                         entry->weight, entry->state, labels[entry->label]},
                            6);
            reached = entry->time;
        }
    }
    lcg_json_close(json, ']');
    lcg_json_close(json, '}');
}

static void put_frames(struct json *json, const struct timeline *timeline) {
    lcg_json_count(json, "firstFrame", lcg_frames_of(timeline).first);
    lcg_json_open(json, "frames", '[');
    for (uint32_t at = 0; at < timeline->entries.count; at++) {
        const struct entry *entry = &timeline->entries.items[at];
        if (entry->kind == ENTRY_FRAME) {
            lcg_json_counts(
                json, (uint64_t[]){entry->time - timeline->origin, entry->length, entry->busy}, 3);
        }
    }
    lcg_json_close(json, ']');
}

static void put_notes(struct json *json, const struct profile *profile) {
    const struct timeline *timeline = &profile->timeline;
    struct table texts = {.width = 1};
    lcg_json_open(json, "notes", '[');
    for (uint32_t at = 0; at < timeline->entries.count; at++) {
        const struct entry *entry = &timeline->entries.items[at];
        if (entry->kind != ENTRY_MARK && entry->kind != ENTRY_COUNTER) {
            continue;
        }
        uint32_t text = lcg_table_add(&texts, KEY(entry->subject));
        if (text == NONE) {
            lcg_output_fail(json->out);
        }
        lcg_json_counts(json, (uint64_t[]){entry->time - timeline->origin, entry->track, text}, 3);
        if (entry->kind == ENTRY_COUNTER) {
            lcg_json_real(json, NULL, entry->value);
        } else {
            lcg_json_literal(json, NULL, "null");
        }
    }
    lcg_json_close(json, ']');
    lcg_json_open(json, "texts", '[');
    for (uint32_t row = 0; row < texts.count; row++) {
        lcg_json_text(json, NULL, lcg_text(profile, KEY_AT(uint32_t, &texts, row)));
    }
    lcg_json_close(json, ']');
    lcg_table_free(&texts);
}

static void put_timeline(struct json *json, const struct profile *profile, const uint32_t *labels) {
    const struct timeline *timeline = &profile->timeline;
    lcg_json_open(json, "timeline", '{');
    lcg_json_count(json, "from", timeline->from - timeline->origin);
    lcg_json_count(json, "to", timeline->to - timeline->origin);
    lcg_json_open(json, "tracks", '[');
    for (uint32_t track = 0; track < timeline->tracks.count; track++) {
        put_track(json, profile, track, labels);
    }
    lcg_json_close(json, ']');
    put_frames(json, timeline);
    put_notes(json, profile);
    lcg_json_close(json, '}');
}

void lcg_put_page_timeline(struct json *json, const struct profile *profile) {
    if (!profile->has_stacks ||
        !(profile->labelled.count || lcg_has_timeline(&profile->timeline))) {
        return;
    }
    uint32_t *labels = lcg_array_new(profile->strings.all.count, sizeof *labels);
    if (!labels) {
        lcg_output_fail(json->out);
        return;
    }
    lcg_json_open(json, "stackLines", '[');
    for (uint32_t node = 0; node < profile->stacks.count; node++) {
        lcg_json_count(json, NULL, lcg_stack_at(profile, node).line);
    }
    lcg_json_close(json, ']');
    put_labels(json, profile, labels);
    if (lcg_has_timeline(&profile->timeline)) {
        put_timeline(json, profile, labels);
    }
    free(labels);
}
