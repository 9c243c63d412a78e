/* Joins the samples of each track into nested slices, as a flame chart shows them. */
#include "format/chrome.h"

#include <stdlib.h>

#include "base/json.h"
#include "model/labels.h"

/* Frames have a thread of their own, before those of the tracks. */
enum { PROCESS = 1, FRAMES_THREAD = 1, FIRST_THREAD };

struct slice {
    uint32_t track, function, label;
    uint64_t start, end;
};

struct track {
    ARRAY(uint32_t) open; /* slices, outermost first */
    uint64_t end;
};

struct writer {
    struct json json;
    const struct profile *profile;
    struct labels labels;
    struct track *tracks;
    ARRAY(struct slice) slices; /* as they open: of two with one span, viewers nest the second */
    ARRAY(uint32_t) path;       /* of plain functions, innermost first */
};

static void begin_event(struct writer *writer, const char *phase, const char *name, uint32_t thread,
                        uint64_t time) {
    struct json *json = &writer->json;
    lcg_json_open(json, NULL, '{');
    lcg_json_text(json, "ph", phase);
    lcg_json_text(json, "name", name);
    lcg_json_text(json, "cat", *phase == 'M' ? "__metadata" : "lua");
    lcg_json_count(json, "pid", PROCESS);
    lcg_json_count(json, "tid", thread);
    lcg_json_count(json, "ts", time - MIN(time, writer->profile->timeline.origin));
}

/* After its arguments. */
static void end_event(struct writer *writer) {
    lcg_json_close(&writer->json, '}');
    lcg_json_close(&writer->json, '}');
}

static void put_name(struct writer *writer, const char *kind, uint32_t thread, const char *name) {
    begin_event(writer, "M", kind, thread, 0);
    lcg_json_open(&writer->json, "args", '{');
    lcg_json_text(&writer->json, "name", name);
    end_event(writer);
}

static void open_slice(struct writer *writer, struct slice slice) {
    if (!ARRAY_PUSH(writer->slices, slice) ||
        !ARRAY_PUSH(writer->tracks[slice.track].open, writer->slices.count - 1)) {
        lcg_output_fail(writer->json.out);
    }
}

static void close_slices(struct writer *writer, uint32_t number, uint32_t kept) {
    struct track *track = &writer->tracks[number];
    for (; track->open.count > kept; track->open.count--) {
        writer->slices.items[ARRAY_LAST(track->open)].end = track->end;
    }
}

/* A complete event, since DevTools mixes up the "B" and "E" events of several threads. */
static void put_slice(struct writer *writer, const struct slice *slice) {
    const struct profile *profile = writer->profile;
    const struct function *function = &profile->functions.items[slice->function];
    begin_event(writer, "X", writer->labels.text[slice->function], FIRST_THREAD + slice->track,
                slice->start);
    lcg_json_count(&writer->json, "dur", slice->end - slice->start);
    lcg_json_open(&writer->json, "args", '{');
    lcg_json_text(&writer->json, "file", lcg_text(profile, function->file));
    lcg_json_count(&writer->json, "line", function->line);
    if (slice->label) {
        lcg_json_text(&writer->json, "label", lcg_text(profile, slice->label));
    }
    end_event(writer);
}

/* Samples come unevenly, so a gap of under one interval does not end a slice. */
static void put_ticks(struct writer *writer, const struct entry *ticks, uint64_t start) {
    const struct profile *profile = writer->profile;
    struct track *track = &writer->tracks[ticks->track];
    writer->path.count = 0;
    for (uint32_t node = ticks->subject; node != NONE; node = lcg_stack_at(profile, node).parent) {
        if (!ARRAY_PUSH(writer->path,
                        profile->functions.items[lcg_stack_at(profile, node).function].plain)) {
            lcg_output_fail(writer->json.out);
        }
    }
    bool goes_on = (start - track->end) * 1000 < profile->periods.items[0];
    uint32_t depth = 0, count = writer->path.count;
    for (; goes_on && depth < MIN(count, track->open.count); depth++) {
        const struct slice *open = &writer->slices.items[track->open.items[depth]];
        if (open->function != writer->path.items[count - 1 - depth] ||
            open->label != ticks->label) {
            break;
        }
    }
    close_slices(writer, ticks->track, depth);
    for (; depth < count; depth++) {
        open_slice(writer, (struct slice){ticks->track, writer->path.items[count - 1 - depth],
                                          ticks->label, start, start});
    }
    track->end = ticks->time;
}

static void put_frame(struct writer *writer, const struct entry *frame, uint64_t start) {
    char name[32];
    snprintf(name, sizeof name, "Frame %u", frame->subject);
    close_slices(writer, 0, 0);
    begin_event(writer, "X", name, FRAMES_THREAD, start);
    lcg_json_count(&writer->json, "dur", frame->length);
    lcg_json_open(&writer->json, "args", '{');
    lcg_json_count(&writer->json, "busy_microseconds", frame->busy);
    end_event(writer);
}

static void put_mark_or_counter(struct writer *writer, const struct entry *entry) {
    bool is_mark = entry->kind == ENTRY_MARK;
    begin_event(writer, is_mark ? "I" : "C", lcg_text(writer->profile, entry->subject),
                FIRST_THREAD + entry->track, entry->time);
    if (is_mark) {
        lcg_json_text(&writer->json, "s", "t");
    } else if (entry->track > 0) { /* A counter belongs to the process, unless it has an id. */
        lcg_json_count(&writer->json, "id", entry->track);
    }
    lcg_json_open(&writer->json, "args", '{');
    if (!is_mark) {
        lcg_json_real(&writer->json, "value", entry->value);
    }
    end_event(writer);
}

static void put_events(struct writer *writer) {
    const struct profile *profile = writer->profile;
    const struct timeline *timeline = &profile->timeline;
    struct track_clock clock = lcg_track_clock(profile);
    put_name(writer, "process_name", FRAMES_THREAD,
             profile->command ? lcg_text(profile, profile->command) : "Lua");
    put_name(writer, "thread_name", FRAMES_THREAD, "Frames");
    for (uint32_t track = 0; track < timeline->tracks.count; track++) {
        put_name(writer, "thread_name", FIRST_THREAD + track,
                 lcg_text(profile, timeline->tracks.items[track]));
    }
    for (uint32_t at = 0; at < timeline->entries.count; at++) {
        const struct entry *entry = &timeline->entries.items[at];
        uint64_t start = lcg_entry_start(&clock, entry);
        if (entry->kind == ENTRY_TICKS) {
            put_ticks(writer, entry, start);
        } else if (entry->kind == ENTRY_FRAME) {
            put_frame(writer, entry, start);
        } else {
            put_mark_or_counter(writer, entry);
        }
    }
    for (uint32_t track = 0; track < timeline->tracks.count; track++) {
        close_slices(writer, track, 0);
        free(writer->tracks[track].open.items);
    }
    for (uint32_t at = 0; at < writer->slices.count; at++) {
        put_slice(writer, &writer->slices.items[at]);
    }
}

void lcg_write_chrome(struct output *out, const struct export *export) {
    const struct profile *profile = export->profile;
    struct writer writer = {.json.out = out, .profile = profile};
    if (lcg_labels_make(&writer.labels, profile, LABEL_IN_STACK) &&
        (writer.tracks = lcg_array_new(profile->timeline.tracks.count, sizeof *writer.tracks))) {
        lcg_json_open(&writer.json, NULL, '{');
        lcg_json_text(&writer.json, "displayTimeUnit", "ms");
        lcg_json_open(&writer.json, "traceEvents", '[');
        put_events(&writer);
        lcg_json_close(&writer.json, ']');
        lcg_json_close(&writer.json, '}');
        lcg_put_char(out, '\n');
    } else {
        lcg_output_fail(out);
    }
    lcg_labels_free(&writer.labels);
    free(writer.tracks);
    free(writer.slices.items);
    free(writer.path.items);
}
