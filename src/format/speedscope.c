/* Writes speedscope's JSON: the shared frames, and then each event's stacks and weights. */
#include "format/speedscope.h"

#include <stdlib.h>

#include "base/json.h"
#include "base/version.h"
#include "model/stacks.h"
#include "model/summary.h"

struct writer {
    struct json json;
    const struct profile *profile;
    struct labels labels;
    struct stack_links *links;
    uint32_t *frames; /* by function id */
    uint32_t *path;
};

static void put_frames(struct writer *writer) {
    struct json *json = &writer->json;
    const struct profile *profile = writer->profile;
    lcg_json_open(json, "shared", '{');
    lcg_json_open(json, "frames", '[');
    for (uint32_t at = 0, count = 0; at < profile->functions.count; at++) {
        uint32_t id = writer->labels.order[at];
        const struct function *function = &profile->functions.items[id];
        if (function->plain == id && !lcg_profile_is_root(profile, id)) {
            writer->frames[id] = count++;
            lcg_json_open(json, NULL, '{');
            lcg_json_text(json, "name", writer->labels.text[id]);
            lcg_json_text(json, "file", lcg_text(profile, function->file));
            if (function->line > 0) {
                lcg_json_count(json, "line", function->line);
            }
            lcg_json_close(json, '}');
        }
    }
    lcg_json_close(json, ']');
    lcg_json_close(json, '}');
}

static void put_stack(struct writer *writer, uint32_t node) {
    const struct profile *profile = writer->profile;
    uint32_t depth = 0;
    for (; node != NONE; node = lcg_stack_at(profile, node).parent) {
        writer->path[depth++] =
            profile->functions.items[lcg_stack_at(profile, node).function].plain;
    }
    lcg_json_open(&writer->json, NULL, '[');
    while (depth > 0) {
        lcg_json_count(&writer->json, NULL, writer->frames[writer->path[--depth]]);
    }
    lcg_json_close(&writer->json, ']');
}

/* The stacks that have a cost, or else those costs, in the same order. */
static void put_list(struct writer *writer, uint32_t event, bool of_weights) {
    struct json *json = &writer->json;
    const struct profile *profile = writer->profile;
    lcg_json_open(json, of_weights ? "weights" : "samples", '[');
    for (struct stack_walk walk = {profile, writer->links, NONE, false}; lcg_walk_stacks(&walk);) {
        uint64_t cost = walk.leaving ? 0 : lcg_table_row(&profile->stacks, walk.node)[event];
        if (cost > 0 && of_weights) {
            lcg_json_count(json, NULL, cost);
        } else if (cost > 0) {
            put_stack(writer, walk.node);
        }
    }
    lcg_json_close(json, ']');
}

/* The same for one track of the timeline. Returns the sum of the costs. */
static uint64_t put_list_in_time(struct writer *writer, uint32_t event, uint32_t track,
                                 bool of_weights) {
    struct json *json = &writer->json;
    const struct profile *profile = writer->profile;
    uint64_t costs[MAX_EVENTS], sum = 0;
    lcg_json_open(json, of_weights ? "weights" : "samples", '[');
    for (uint32_t at = 0; at < profile->timeline.entries.count; at++) {
        const struct entry *entry = &profile->timeline.entries.items[at];
        if (entry->kind != ENTRY_TICKS || entry->track != track) {
            continue;
        }
        lcg_costs_of_ticks(profile, entry, costs);
        sum += costs[event];
        if (costs[event] > 0 && of_weights) {
            lcg_json_count(json, NULL, costs[event]);
        } else if (costs[event] > 0) {
            put_stack(writer, entry->subject);
        }
    }
    lcg_json_close(json, ']');
    return sum;
}

/* `track` is NONE for the stacks of the whole profile. Returns the sum of the costs. */
static uint64_t put_event(struct writer *writer, uint32_t event, uint32_t track) {
    struct json *json = &writer->json;
    const struct profile *profile = writer->profile;
    enum unit unit = profile->events[event].unit;
    uint64_t sum = profile->totals[event];
    struct output name = {0};
    lcg_put(&name, lcg_text(profile, profile->events[event].name));
    if (lcg_has_timeline(&profile->timeline)) {
        lcg_printf(&name, " (%s)",
                   track == NONE ? "the whole recording, unordered"
                                 : lcg_text(profile, profile->timeline.tracks.items[track]));
    }
    lcg_json_open(json, NULL, '{');
    lcg_json_text(json, "type", "sampled");
    lcg_json_text(json, "name", lcg_output_text(&name));
    lcg_json_text(json, "unit",
                  unit == UNIT_BYTES || unit == UNIT_NANOSECONDS ? lcg_unit_name(unit) : "none");
    for (int of_weights = 0; of_weights < 2; of_weights++) {
        if (track == NONE) {
            put_list(writer, event, of_weights);
        } else {
            sum = put_list_in_time(writer, event, track, of_weights);
        }
    }
    lcg_json_count(json, "startValue", 0);
    lcg_json_count(json, "endValue", sum);
    lcg_json_close(json, '}');
    lcg_output_close_scratch(&name, json->out);
    return sum;
}

/* The totals follow the tracks only if those lack a part. */
static void put_events(struct writer *writer) {
    const struct profile *profile = writer->profile;
    uint64_t in_time = 0;
    for (uint32_t track = 0; track < profile->timeline.tracks.count; track++) {
        for (uint32_t event = 0; event < profile->event_count; event++) {
            in_time += put_event(writer, event, track) * (event == 0);
        }
    }
    bool lacks_part = !lcg_has_timeline(&profile->timeline) || in_time < profile->totals[0];
    for (uint32_t event = 0; lacks_part && event < profile->event_count; event++) {
        put_event(writer, event, NONE);
    }
}

void lcg_write_speedscope(struct output *out, const struct export *export) {
    const struct profile *profile = export->profile;
    struct writer writer = {.json.out = out, .profile = profile};
    struct json *json = &writer.json;
    if (lcg_labels_make(&writer.labels, profile, LABEL_IN_STACK) &&
        (writer.links = lcg_link_stacks(profile, writer.labels.rank)) &&
        (writer.frames = lcg_array_new(profile->functions.count, sizeof(uint32_t))) &&
        (writer.path = lcg_array_new(profile->stacks.count, sizeof(uint32_t)))) {
        lcg_json_open(json, NULL, '{');
        lcg_json_text(json, "$schema", "https://www.speedscope.app/file-format-schema.json");
        lcg_json_text(json, "exporter", "lua-callgrind@" LCG_VERSION);
        lcg_json_text(json, "name", profile->command ? lcg_text(profile, profile->command) : "Lua");
        lcg_json_count(json, "activeProfileIndex", export->event);
        put_frames(&writer);
        lcg_json_open(json, "profiles", '[');
        put_events(&writer);
        lcg_json_close(json, ']');
        lcg_json_close(json, '}');
        lcg_put_char(out, '\n');
    } else {
        lcg_output_fail(out);
    }
    lcg_labels_free(&writer.labels);
    free(writer.links);
    free(writer.frames);
    free(writer.path);
}
