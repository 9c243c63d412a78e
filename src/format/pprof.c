/* Encodes a profile as protocol buffers, with one sample for each stack that has a cost. */
#include "format/pprof.h"

#include <stdlib.h>

#include "base/text.h"
#include "format/notes.h"
#include "model/header.h"
#include "model/labels.h"

/* The numbers of the fields, by message. */
enum {
    SAMPLE_TYPE = 1,
    SAMPLE,
    MAPPING,
    LOCATION,
    FUNCTION,
    STRING_TABLE,
    TIME = 9,
    DURATION,
    PERIOD_TYPE,
    PERIOD,
    COMMENT,
    DEFAULT_TYPE
};
enum { TYPE_NAME = 1, TYPE_UNIT };
enum { SAMPLE_LOCATION = 1, SAMPLE_VALUE, SAMPLE_LABEL };
enum { LABEL_KEY = 1, LABEL_TEXT };
enum { MAPPING_ID = 1, MAPPING_FILE = 5, HAS_FUNCTIONS = 7, HAS_FILES, HAS_LINES };
enum { LOCATION_ID = 1, LOCATION_MAPPING, LOCATION_LINE = 4 };
enum { LINE_FUNCTION = 1, LINE_NUMBER };
enum { FUNCTION_ID = 1, FUNCTION_NAME, FUNCTION_FILE = 4, FUNCTION_LINE };

struct location {
    uint32_t function, line;
};

struct writer {
    struct output *out;
    const struct profile *profile;
    struct strings strings;
    struct table locations; /* by struct location; its row n is location n + 1 */
    struct table functions; /* by plain function; likewise, since Parca allows no gap in the ids */
    struct output message, inner;
};

static void put_varint(struct output *out, uint64_t value) {
    for (; value >= 0x80; value >>= 7) {
        lcg_put_char(out, (int)(value & 0x7f) | 0x80);
    }
    lcg_put_char(out, (int)value);
}

static void put_integer(struct output *out, unsigned field, uint64_t value) {
    put_varint(out, field << 3);
    put_varint(out, value);
}

/* Moves what `content` has collected into a field. */
static void put_nested(struct output *out, unsigned field, struct output *content) {
    put_varint(out, field << 3 | 2);
    put_varint(out, content->length);
    lcg_put_bytes(out, content->data, content->length);
    if (content->error) {
        lcg_output_fail(out);
    }
    lcg_output_rewind(content);
}

static uint32_t string_number(struct writer *writer, const char *text) {
    uint32_t number = lcg_intern_text(&writer->strings, text);
    if (number == NONE) {
        lcg_output_fail(writer->out);
    }
    return number;
}

static bool is_of_memory(const struct profile *profile) {
    return profile->mode == MODE_MEMORY || profile->mode == MODE_HEAP;
}

/* pprof and the stores know a profile's kind by the names that Go gives its types. */
static const char *type_name(const struct profile *profile, uint32_t event) {
    static const char *const names[][2] = {
        {EVENT_LIVE, "inuse_space"},  {EVENT_ALLOCATED, "alloc_space"}, {EVENT_PEAK, "peak_space"},
        {EVENT_BYTES, "inuse_space"}, {EVENT_OBJECTS, "inuse_objects"}, {EVENT_SAMPLES, "samples"}};
    const char *own = lcg_text(profile, profile->events[event].name);
    bool is_like_go = is_of_memory(profile) || profile->mode == MODE_SAMPLE;
    for (size_t at = 0; is_like_go && at < COUNT_OF(names); at++) {
        if (lcg_equal(own, names[at][0])) {
            return names[at][1];
        }
    }
    return own;
}

static const char *unit_name(const struct profile *profile, uint32_t event) {
    enum unit unit = profile->events[event].unit;
    return unit == UNIT_BYTES || unit == UNIT_NANOSECONDS ? lcg_unit_name(unit) : "count";
}

/* The clock by which each sample stands for one period, or NULL if there is no such clock. */
static const char *clock_name(const struct profile *profile) {
    return profile->periods.count != 1       ? NULL
           : profile->clock == BY_CPU_CLOCK  ? "cpu"
           : profile->clock == BY_WALL_CLOCK ? "wall"
                                             : NULL;
}

static void put_type(struct writer *writer, unsigned field, const char *name, const char *unit) {
    put_integer(&writer->message, TYPE_NAME, string_number(writer, name));
    put_integer(&writer->message, TYPE_UNIT, string_number(writer, unit));
    put_nested(writer->out, field, &writer->message);
}

static void put_period(struct writer *writer) {
    const struct profile *profile = writer->profile;
    if (is_of_memory(profile)) {
        put_type(writer, PERIOD_TYPE, "space", "bytes");
        put_integer(writer->out, PERIOD, lcg_profile_rate(profile));
    } else if (clock_name(profile)) {
        put_type(writer, PERIOD_TYPE, clock_name(profile), "nanoseconds");
        put_integer(writer->out, PERIOD, profile->periods.items[0]);
    } else {
        put_type(writer, PERIOD_TYPE, type_name(profile, 0), unit_name(profile, 0));
        put_integer(writer->out, PERIOD, 1);
    }
}

static void put_time(struct writer *writer) {
    struct time_span span = writer->profile->recorded;
    uint64_t real = writer->profile->figures[FIGURE_REAL_MICROSECONDS] * 1000;
    uint64_t began = span.began ? span.began : span.ended - MIN(span.ended, real);
    put_integer(writer->out, TIME, MIN(began, INT64_MAX));
    put_integer(writer->out, DURATION, MIN(span.ended - MIN(span.ended, began), INT64_MAX));
}

/* After the events, a sampled profile has its samples once more as time. */
static void put_types(struct writer *writer, uint32_t chosen) {
    const struct profile *profile = writer->profile;
    for (uint32_t event = 0; event < profile->event_count; event++) {
        put_type(writer, SAMPLE_TYPE, type_name(profile, event), unit_name(profile, event));
    }
    if (clock_name(profile)) {
        put_type(writer, SAMPLE_TYPE, clock_name(profile), "nanoseconds");
    }
    put_integer(writer->out, DEFAULT_TYPE, string_number(writer, type_name(profile, chosen)));
}

/* The id of a location or a function. */
static uint64_t id_of_row(struct writer *writer, uint32_t row) {
    if (row == NONE) {
        lcg_output_fail(writer->out);
    }
    return (uint64_t)row + 1;
}

static void put_sample(struct writer *writer, uint32_t node, uint32_t label,
                       const uint64_t *costs) {
    const struct profile *profile = writer->profile;
    uint64_t any = 0;
    for (uint32_t event = 0; event < profile->event_count; event++) {
        any |= costs[event];
    }
    if (!any) {
        return;
    }
    for (; node != NONE; node = lcg_stack_at(profile, node).parent) {
        struct stack_node frame = lcg_stack_at(profile, node);
        const struct function *function = &profile->functions.items[frame.function];
        struct location location = {function->plain, frame.line ? frame.line : function->line};
        put_varint(&writer->inner,
                   id_of_row(writer, lcg_table_add(&writer->locations, NAMED_KEY(location))));
    }
    put_nested(&writer->message, SAMPLE_LOCATION, &writer->inner);
    for (uint32_t event = 0; event < profile->event_count; event++) {
        put_varint(&writer->inner, MIN(costs[event], INT64_MAX));
    }
    if (clock_name(profile)) {
        uint64_t period = profile->periods.items[0];
        put_varint(&writer->inner, MIN(costs[0], INT64_MAX / period) * period);
    }
    put_nested(&writer->message, SAMPLE_VALUE, &writer->inner);
    if (label) {
        put_integer(&writer->inner, LABEL_KEY, string_number(writer, "label"));
        put_integer(&writer->inner, LABEL_TEXT, string_number(writer, lcg_text(profile, label)));
        put_nested(&writer->message, SAMPLE_LABEL, &writer->inner);
    }
    put_nested(writer->out, SAMPLE, &writer->message);
}

/* A stack has one sample for each of its labels, and one for the rest. */
static void put_samples(struct writer *writer) {
    const struct profile *profile = writer->profile;
    uint32_t events = profile->event_count;
    uint64_t *rest = lcg_array_new(profile->stacks.count, events * sizeof *rest);
    if (!rest) {
        lcg_output_fail(writer->out);
        return;
    }
    for (uint32_t node = 0; node < profile->stacks.count; node++) {
        memcpy(rest + (size_t)node * events, lcg_table_row(&profile->stacks, node),
               events * sizeof *rest);
    }
    for (uint32_t row = 0; row < profile->labelled.count; row++) {
        struct labelled place = lcg_labelled_at(profile, row);
        const uint64_t *costs = lcg_table_row(&profile->labelled, row);
        put_sample(writer, place.stack, place.label, costs);
        for (uint32_t event = 0; event < events; event++) {
            uint64_t *left = &rest[(size_t)place.stack * events + event];
            *left -= MIN(*left, costs[event]);
        }
    }
    for (uint32_t node = 0; node < profile->stacks.count; node++) {
        put_sample(writer, node, 0, rest + (size_t)node * events);
    }
    free(rest);
}

/* The mapping tells pprof that there is no binary to look for symbols in. */
static void put_locations(struct writer *writer) {
    struct output *message = &writer->message;
    put_integer(message, MAPPING_ID, 1);
    put_integer(message, MAPPING_FILE, string_number(writer, "[lua]"));
    for (unsigned field = HAS_FUNCTIONS; field <= HAS_LINES; field++) {
        put_integer(message, field, true);
    }
    put_nested(writer->out, MAPPING, message);
    for (uint32_t row = 0; row < writer->locations.count; row++) {
        struct location location = KEY_AT(struct location, &writer->locations, row);
        put_integer(message, LOCATION_ID, row + 1);
        put_integer(message, LOCATION_MAPPING, 1);
        put_integer(&writer->inner, LINE_FUNCTION,
                    id_of_row(writer, lcg_table_add(&writer->functions, KEY(location.function))));
        put_integer(&writer->inner, LINE_NUMBER, location.line);
        put_nested(message, LOCATION_LINE, &writer->inner);
        put_nested(writer->out, LOCATION, message);
    }
}

/* No system name is given, since pprof would then cut what it takes for C++ out of the name. */
static void put_functions(struct writer *writer, const struct labels *labels) {
    const struct profile *profile = writer->profile;
    struct output *message = &writer->message;
    for (uint32_t row = 0; row < writer->functions.count; row++) {
        uint32_t id = KEY_AT(uint32_t, &writer->functions, row);
        const struct function *function = &profile->functions.items[id];
        put_integer(message, FUNCTION_ID, row + 1);
        put_integer(message, FUNCTION_NAME, string_number(writer, labels->text[id]));
        put_integer(message, FUNCTION_FILE,
                    string_number(writer, lcg_text(profile, function->file)));
        put_integer(message, FUNCTION_LINE, function->line);
        put_nested(writer->out, FUNCTION, message);
    }
}

static void put_comment(void *context, const char *key, const char *value) {
    struct writer *writer = context;
    lcg_printf(&writer->inner, "%s: %s", key, value);
    put_integer(writer->out, COMMENT, string_number(writer, lcg_output_text(&writer->inner)));
    lcg_output_rewind(&writer->inner);
}

void lcg_write_pprof(struct output *out, const struct export *export) {
    struct writer writer = {
        .out = out, .profile = export->profile, .locations.width = 1, .functions.width = 1};
    struct labels labels;
    if (lcg_labels_make(&labels, writer.profile, LABEL_IN_STACK)) {
        string_number(&writer, "");
        put_types(&writer, export->event);
        put_period(&writer);
        put_time(&writer);
        put_samples(&writer);
        put_locations(&writer);
        put_functions(&writer, &labels);
        lcg_list_notes(writer.profile, put_comment, &writer);
    } else {
        lcg_output_fail(out);
    }
    /* A string must be valid UTF-8. */
    for (uint32_t id = 0; id < writer.strings.all.count; id++) {
        lcg_put_escaped(&writer.message, lcg_string(&writer.strings, id));
        put_nested(out, STRING_TABLE, &writer.message);
    }
    lcg_output_close_scratch(&writer.inner, out);
    lcg_output_close(&writer.message);
    lcg_labels_free(&labels);
    lcg_strings_free(&writer.strings);
    lcg_table_free(&writer.locations);
    lcg_table_free(&writer.functions);
}
