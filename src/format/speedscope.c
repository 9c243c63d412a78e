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

/* The stacks that have a cost, or else those costs, in the same order. */
static void put_list(struct writer *writer, uint32_t event, bool of_weights) {
    struct json *json = &writer->json;
    const struct profile *profile = writer->profile;
    uint32_t depth = 0;
    lcg_json_open(json, of_weights ? "weights" : "samples", '[');
    for (struct stack_walk walk = {profile, writer->links, NONE, false}; lcg_walk_stacks(&walk);) {
        uint64_t cost = lcg_table_row(&profile->stacks, walk.node)[event];
        if (walk.leaving) {
            depth--;
            continue;
        }
        writer->path[depth++] =
            writer
                ->frames[profile->functions.items[lcg_stack_at(profile, walk.node).function].plain];
        if (cost > 0 && of_weights) {
            lcg_json_count(json, NULL, cost);
        } else if (cost > 0) {
            lcg_json_open(json, NULL, '[');
            for (uint32_t at = 0; at < depth; at++) {
                lcg_json_count(json, NULL, writer->path[at]);
            }
            lcg_json_close(json, ']');
        }
    }
    lcg_json_close(json, ']');
}

static void put_event(struct writer *writer, uint32_t event) {
    struct json *json = &writer->json;
    const struct profile *profile = writer->profile;
    enum unit unit = profile->events[event].unit;
    lcg_json_open(json, NULL, '{');
    lcg_json_text(json, "type", "sampled");
    lcg_json_text(json, "name", lcg_text(profile, profile->events[event].name));
    lcg_json_text(json, "unit",
                  unit == UNIT_BYTES || unit == UNIT_NANOSECONDS ? lcg_unit_name(unit) : "none");
    lcg_json_count(json, "startValue", 0);
    lcg_json_count(json, "endValue", profile->totals[event]);
    put_list(writer, event, false);
    put_list(writer, event, true);
    lcg_json_close(json, '}');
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
        for (uint32_t event = 0; event < profile->event_count; event++) {
            put_event(&writer, event);
        }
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
