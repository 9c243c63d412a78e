/* Writes a callgrind file, in an order that depends only on the profile's contents. */
#include "format/callgrind.h"

#include <stdlib.h>

#include "base/text.h"
#include "base/version.h"
#include "format/callgrind_timeline.h"
#include "format/notes.h"
#include "model/labels.h"
#include "model/stacks.h"

/* Compressed names: each is spelt once, and is a small number from then on. */
struct aliases {
    uint32_t *numbers; /* by string id; 0 until it is spelt */
    uint32_t last;
};

struct writer {
    struct output *out;
    const struct profile *profile;
    struct labels labels;
    uint32_t *numbers;     /* by function id; 0 for one that is left out */
    uint32_t *any_numbers; /* by plain function: its own number, or else that of its first node */
    bool *spelt;           /* by function id */
    struct aliases files, objects;
    uint32_t file, object; /* where a reader now takes costs to be */
};

/* By function, and within it the function's own file first. */
static int compare_places(const struct writer *writer, struct place x, struct place y) {
    const struct profile *profile = writer->profile;
    if (x.function != y.function) {
        return COMPARE(writer->labels.rank[x.function], writer->labels.rank[y.function]);
    }
    if (x.file != y.file) {
        uint32_t own_file = profile->functions.items[x.function].file;
        if (x.file == own_file || y.file == own_file) {
            return x.file == own_file ? -1 : 1;
        }
        return strcmp(lcg_text(profile, x.file), lcg_text(profile, y.file));
    }
    return COMPARE(x.line, y.line);
}

static int compare_lines(const void *context, uint32_t a, uint32_t b) {
    const struct writer *writer = context;
    return compare_places(writer, lcg_line_at(writer->profile, a), lcg_line_at(writer->profile, b));
}

static int compare_edges(const void *context, uint32_t a, uint32_t b) {
    const struct writer *writer = context;
    struct call x = lcg_edge_at(writer->profile, a), y = lcg_edge_at(writer->profile, b);
    int order = compare_places(writer, lcg_call_site(x), lcg_call_site(y));
    return order ? order : COMPARE(writer->labels.rank[x.callee], writer->labels.rank[y.callee]);
}

/* Numbers the functions in order. A plain one that only stands for its nodes is left out. */
static void number_functions(struct writer *writer) {
    const struct profile *profile = writer->profile;
    uint32_t *numbers = writer->numbers;
    for (uint32_t id = 0; id < profile->functions.count; id++) {
        numbers[id] = 1;
        if (profile->functions.items[id].context != NONE) {
            numbers[profile->functions.items[id].plain] = 0;
        }
    }
    for (uint32_t id = 0; id < profile->functions.count; id++) {
        if (profile->functions.items[id].context != NONE) {
            numbers[profile->functions.items[id].context] = 1;
        }
    }
    for (uint32_t row = 0; row < profile->lines.count; row++) {
        numbers[lcg_line_at(profile, row).function] = 1;
    }
    for (uint32_t row = 0; row < profile->edges.count; row++) {
        numbers[lcg_edge_at(profile, row).caller] = numbers[lcg_edge_at(profile, row).callee] = 1;
    }
    for (uint32_t row = 0; row < profile->stacks.count; row++) {
        numbers[lcg_stack_at(profile, row).function] = 1;
    }
    for (uint32_t at = 0, last = 0; at < profile->functions.count; at++) {
        uint32_t id = writer->labels.order[at];
        numbers[id] = numbers[id] ? ++last : 0;
        uint32_t *any = &writer->any_numbers[profile->functions.items[id].plain];
        *any = *any ? *any : numbers[id];
    }
}

/* NULL gives zeroes. */
static void put_numbers(struct output *out, const uint64_t *numbers, uint32_t count) {
    for (uint32_t at = 0; at < count; at++) {
        lcg_put_char(out, ' ');
        lcg_put_number(out, numbers ? numbers[at] : 0);
    }
}

static void put_costs(const struct writer *writer, const uint64_t *costs) {
    put_numbers(writer->out, costs, writer->profile->event_count);
    lcg_put_char(writer->out, '\n');
}

static void put_line(struct output *out, const char *start, const char *text) {
    lcg_put(out, start);
    lcg_put_escaped(out, text);
    lcg_put_char(out, '\n');
}

static void put_note(void *out, const char *key, const char *value) {
    lcg_put(out, "desc: ");
    lcg_put_escaped_also(out, key, ":");
    put_line(out, *value ? ": " : ":", value);
}

/* The same work gives the same trace, byte for byte, so that has no time in it. */
static bool keeps_time(const struct profile *profile) {
    return profile->recorded.began && profile->mode != MODE_TRACE;
}

/* The lowest that holds the profile, so that a file of version 1 stays one when it is converted. */
static int version_needed(const struct profile *profile) {
    bool needs_latest =
        profile->corrections.count + profile->states.count + profile->jit_causes.count > 0 ||
        profile->mode == MODE_MEMORY || profile->mode == MODE_HEAP || profile->labelled.count > 0 ||
        lcg_has_timeline(&profile->timeline) || keeps_time(profile);
    for (uint32_t id = 0; id < profile->functions.count; id++) {
        needs_latest |=
            profile->functions.items[id].level || lcg_has_origin(&profile->functions.items[id]);
    }
    for (uint32_t row = 0; row < profile->edges.count; row++) {
        needs_latest |= lcg_table_row(&profile->edges, row)[EDGE_CALLS] == 0;
    }
    return needs_latest ? CALLGRIND_EXTENSION_VERSION : 1;
}

/* The order is the one that KCachegrind, callgrind_annotate and speedscope all accept. */
static void put_header(const struct writer *writer) {
    struct output *out = writer->out;
    const struct profile *profile = writer->profile;
    lcg_put(out,
            "# callgrind format\nversion: 1\ncreator: " CALLGRIND_CREATOR " " LCG_VERSION "\n");
    lcg_printf(out, "#lcg version %d\n", version_needed(profile));
    if (keeps_time(profile)) {
        lcg_printf(out, "#lcg recorded %llu %llu\n", (unsigned long long)profile->recorded.began,
                   (unsigned long long)profile->recorded.ended);
    }
    if (profile->command) {
        put_line(out, "cmd: ", lcg_text(profile, profile->command));
    }
    lcg_list_notes(profile, put_note, out);
    for (int figure = 0; figure < FIGURE_COUNT; figure++) {
        if (profile->figures[figure] > 0) {
            lcg_printf(out, "desc: %s: ", lcg_figure_names[figure]);
            lcg_put_number(out, profile->figures[figure]);
            lcg_put_char(out, '\n');
        }
    }
    lcg_put(out, "positions: line\n");
    for (uint32_t event = 0; event < profile->event_count; event++) {
        if (profile->events[event].description) {
            lcg_put(out, "event: ");
            lcg_put_escaped_also(out, lcg_text(profile, profile->events[event].name), " :=");
            put_line(out, " : ", lcg_text(profile, profile->events[event].description));
        }
    }
    lcg_put(out, "events:");
    for (uint32_t event = 0; event < profile->event_count; event++) {
        lcg_put_char(out, ' ');
        lcg_put_escaped_also(out, lcg_text(profile, profile->events[event].name), " :=");
    }
    lcg_put(out, "\n\n");
}

static void put_origin(const struct writer *writer, uint32_t id) {
    struct origin origin = writer->profile->functions.items[id].origin;
    if (lcg_has_origin(&writer->profile->functions.items[id])) {
        lcg_printf(writer->out, "#lcg origin %u ", writer->numbers[id]);
        lcg_put_number(writer->out, origin.source);
        lcg_printf(writer->out, " %u", origin.text);
        put_line(writer->out, origin.name ? " " : "", lcg_text(writer->profile, origin.name));
    }
}

static void put_function_details(const struct writer *writer) {
    const struct profile *profile = writer->profile;
    for (uint32_t at = 0; at < profile->functions.count; at++) {
        uint32_t id = writer->labels.order[at];
        const struct function *function = &profile->functions.items[id];
        if (writer->numbers[id]) {
            lcg_printf(writer->out, "#lcg function %u %u %u %u %u", writer->numbers[id],
                       function->line, function->twin,
                       function->context == NONE ? 0 : writer->numbers[function->context],
                       (unsigned)profile->strings.all.items[function->name].length);
            lcg_printf(writer->out, function->level ? " %u\n" : "\n", function->level);
            put_origin(writer, id);
        }
    }
}

static void put_name(struct output *out, const char *field, uint32_t number, const char *spelling) {
    lcg_put(out, field);
    lcg_put(out, "=(");
    lcg_put_number(out, number);
    put_line(out, spelling ? ") " : ")", spelling ? spelling : "");
}

static void put_path(struct writer *writer, const char *field, struct aliases *aliases,
                     uint32_t path) {
    const char *spelling = NULL;
    if (!aliases->numbers[path]) {
        aliases->numbers[path] = ++aliases->last;
        spelling = path ? lcg_text(writer->profile, path) : FILE_UNKNOWN;
    }
    put_name(writer->out, field, aliases->numbers[path], spelling);
}

static void put_function(struct writer *writer, const char *field, uint32_t id) {
    put_name(writer->out, field, writer->numbers[id],
             writer->spelt[id] ? NULL : writer->labels.text[id]);
    writer->spelt[id] = true;
}

static void begin_function(struct writer *writer, uint32_t id) {
    const struct function *function = &writer->profile->functions.items[id];
    lcg_put_char(writer->out, '\n');
    if (function->object != writer->object) {
        put_path(writer, "ob", &writer->objects, function->object);
    }
    put_path(writer, "fl", &writer->files, function->file);
    put_function(writer, "fn", id);
    writer->object = function->object;
    writer->file = function->file;
}

static void move_to_file(struct writer *writer, uint32_t file) {
    if (file != writer->file) {
        put_path(writer, "fi", &writer->files, file);
        writer->file = file;
    }
}

/* A reader needs a node's context before the node. Our recorders call a node only from there. */
static bool introduce_contexts(struct writer *writer, uint32_t id) {
    const struct function *functions = writer->profile->functions.items;
    uint32_t unspelt[MAX_CONTEXT_DEPTH], count = 0;
    while ((id = functions[id].context) != NONE && !writer->spelt[id] &&
           count < COUNT_OF(unspelt)) {
        unspelt[count++] = id;
    }
    for (uint32_t at = count; at-- > 0;) {
        put_path(writer, "cob", &writer->objects, functions[unspelt[at]].object);
        put_path(writer, "cfi", &writer->files, functions[unspelt[at]].file);
        put_function(writer, "cfn", unspelt[at]);
    }
    return count > 0;
}

static void put_edge(struct writer *writer, uint32_t row) {
    const struct profile *profile = writer->profile;
    struct call edge = lcg_edge_at(profile, row);
    const struct function *callee = &profile->functions.items[edge.callee];
    const uint64_t *values = lcg_table_row(&profile->edges, row);
    move_to_file(writer, edge.file);
    bool strayed = introduce_contexts(writer, edge.callee);
    if (strayed || callee->object != writer->object) {
        put_path(writer, "cob", &writer->objects, callee->object);
    }
    /* Only where needed: callgrind_annotate shortens absolute paths in fl= but not in cfi=. */
    if (strayed || callee->file != edge.file ||
        callee->file != profile->functions.items[edge.caller].file) {
        put_path(writer, "cfi", &writer->files, callee->file);
    }
    put_function(writer, "cfn", edge.callee);
    /* After calls=0, callgrind_annotate takes the cost for the caller's own. */
    lcg_put(writer->out, values[EDGE_CALLS] ? "calls=" : "#lcg resumed\ncalls=");
    lcg_put_number(writer->out, MAX(values[EDGE_CALLS], 1));
    lcg_printf(writer->out, " %u\n%u", callee->line, edge.line);
    put_costs(writer, values + EDGE_COSTS);
}

static void put_body(struct writer *writer, const uint32_t *lines, const uint32_t *edges) {
    const struct profile *profile = writer->profile;
    uint32_t line = 0, edge = 0;
    for (uint32_t at = 0; at < profile->functions.count; at++) {
        uint32_t id = writer->labels.order[at], first_line = line;
        if (!writer->numbers[id]) {
            continue;
        }
        begin_function(writer, id);
        for (; line < profile->lines.count && lcg_line_at(profile, lines[line]).function == id;
             line++) {
            move_to_file(writer, lcg_line_at(profile, lines[line]).file);
            lcg_put_number(writer->out, lcg_line_at(profile, lines[line]).line);
            put_costs(writer, lcg_table_row(&profile->lines, lines[line]));
        }
        bool has_edge =
            edge < profile->edges.count && lcg_edge_at(profile, edges[edge]).caller == id;
        if (line == first_line) { /* Viewers expect every function to have a cost line. */
            lcg_put_number(writer->out, has_edge ? lcg_edge_at(profile, edges[edge]).line
                                                 : profile->functions.items[id].line);
            put_costs(writer, NULL);
        }
        for (; edge < profile->edges.count && lcg_edge_at(profile, edges[edge]).caller == id;
             edge++) {
            put_edge(writer, edges[edge]);
        }
        uint32_t nested = lcg_table_find(&profile->nested, KEY(id));
        if (nested != NONE) {
            lcg_printf(writer->out, "#lcg nested %u", writer->numbers[id]);
            put_costs(writer, lcg_table_row(&profile->nested, nested));
        }
    }
}

static int compare_corrections(const void *context, uint32_t a, uint32_t b) {
    const struct writer *writer = context;
    const uint32_t *numbers = writer->any_numbers;
    struct correction x = lcg_correction_at(writer->profile, a);
    struct correction y = lcg_correction_at(writer->profile, b);
    int order = COMPARE(numbers[x.caller], numbers[y.caller]);
    order = order ? order : COMPARE(x.line, y.line);
    order = order ? order
                  : COMPARE(x.callee == NONE ? 0 : numbers[x.callee],
                            y.callee == NONE ? 0 : numbers[y.callee]);
    return order ? order : COMPARE(x.is_omitted, y.is_omitted);
}

static void put_number_or_any(struct output *out, uint32_t number) {
    lcg_printf(out, number == NONE ? " *" : " %u", number);
}

static void put_corrections(const struct writer *writer) {
    const struct profile *profile = writer->profile;
    uint32_t *order = lcg_sorted_ids(profile->corrections.count, compare_corrections, writer);
    if (!order) {
        lcg_output_fail(writer->out);
    }
    for (uint32_t at = 0; order && at < profile->corrections.count; at++) {
        struct correction correction = lcg_correction_at(profile, order[at]);
        lcg_printf(writer->out, "%s#lcg %s %u", at == 0 ? "\n" : "",
                   correction.is_omitted ? "omitted" : "repeated",
                   writer->any_numbers[correction.caller]);
        put_number_or_any(writer->out, correction.line);
        put_number_or_any(
            writer->out, correction.callee == NONE ? NONE : writer->any_numbers[correction.callee]);
        put_costs(writer, lcg_table_row(&profile->corrections, order[at]));
    }
    free(order);
}

static void put_states(const struct writer *writer) {
    const struct profile *profile = writer->profile;
    lcg_put(writer->out, profile->states.count > 0 ? "\n" : "");
    for (uint32_t at = 0; at < profile->functions.count; at++) {
        uint32_t id = writer->labels.order[at];
        const uint64_t *samples = lcg_states_of(profile, id);
        if (samples) {
            lcg_printf(writer->out, "#lcg states %u", writer->any_numbers[id]);
            put_numbers(writer->out, samples, STATE_COUNT);
            lcg_put_char(writer->out, '\n');
        }
    }
}

static int compare_jit_causes(const void *context, uint32_t a, uint32_t b) {
    const struct profile *profile = context;
    struct jit_cause x = lcg_jit_cause_at(profile, a), y = lcg_jit_cause_at(profile, b);
    int order = strcmp(lcg_text(profile, x.file), lcg_text(profile, y.file));
    order = order ? order : COMPARE(x.line, y.line);
    order = order ? order : strcmp(lcg_text(profile, x.reason), lcg_text(profile, y.reason));
    return order ? order : strcmp(lcg_text(profile, x.detail), lcg_text(profile, y.detail));
}

static void put_word(struct output *out, const char *word) {
    lcg_put_char(out, ' ');
    lcg_put_escaped_also(out, *word ? word : "-", " ");
}

static void put_jit_causes(struct output *out, const struct profile *profile) {
    uint32_t *order = lcg_sorted_ids(profile->jit_causes.count, compare_jit_causes, profile);
    if (!order) {
        lcg_output_fail(out);
    }
    for (uint32_t at = 0; order && at < profile->jit_causes.count; at++) {
        struct jit_cause cause = lcg_jit_cause_at(profile, order[at]);
        lcg_put(out, at == 0 ? "\n#lcg jit" : "#lcg jit");
        put_word(out, lcg_text(profile, cause.reason));
        put_numbers(out, lcg_table_row(&profile->jit_causes, order[at]), JIT_VALUES);
        lcg_printf(out, " %u", cause.line);
        put_word(out, lcg_text(profile, cause.detail));
        put_line(out, cause.file ? " " : "", lcg_text(profile, cause.file));
    }
    free(order);
}

static void put_samples(const struct writer *writer, const uint32_t *stack_numbers) {
    const struct profile *profile = writer->profile;
    lcg_put(writer->out, "\n#lcg samples\n");
    for (uint32_t at = 0; at < profile->samples.count; at++) {
        const struct sample *sample = &profile->samples.items[at];
        lcg_printf(writer->out, "#lcg sample %u %u %u", stack_numbers[sample->stack],
                   sample->weight, (unsigned)sample->state);
        put_line(writer->out, sample->text ? " " : "", lcg_text(profile, sample->text));
    }
}

/* Stacks are numbered from 1 in the order of their lines. */
static void put_stacks(struct writer *writer) {
    const struct profile *profile = writer->profile;
    struct stack_links *links = lcg_link_stacks(profile, writer->labels.rank);
    uint32_t *numbers = lcg_array_new(profile->stacks.count, sizeof *numbers), last = 0;
    if (!links || !numbers) {
        lcg_output_fail(writer->out);
    }
    lcg_put(writer->out, !profile->has_stacks      ? "\n"
                         : profile->stacks_by_line ? "\n#lcg stacks lines\n"
                                                   : "\n#lcg stacks\n");
    for (struct stack_walk walk = {profile, links, NONE, false};
         links && numbers && lcg_walk_stacks(&walk);) {
        struct stack_node frame = lcg_stack_at(profile, walk.node);
        if (!walk.leaving) {
            numbers[walk.node] = ++last;
            lcg_printf(writer->out, "#lcg stack %u %u %u",
                       frame.parent == NONE ? 0 : numbers[frame.parent],
                       writer->numbers[frame.function], frame.line);
            put_costs(writer, lcg_table_row(&profile->stacks, walk.node));
        }
    }
    if (profile->has_samples && numbers) {
        put_samples(writer, numbers);
    }
    if (numbers) {
        lcg_put_labels_and_timeline(writer->out, profile, numbers);
    }
    free(links);
    free(numbers);
}

void lcg_write_callgrind(struct output *out, const struct profile *profile) {
    struct writer writer = {.out = out, .profile = profile};
    uint32_t *lines = NULL, *edges = NULL;
    if (lcg_labels_make(&writer.labels, profile, LABEL_WITH_FILE)) {
        lines = lcg_sorted_ids(profile->lines.count, compare_lines, &writer);
        edges = lcg_sorted_ids(profile->edges.count, compare_edges, &writer);
    }
    writer.numbers = lcg_array_new(profile->functions.count, sizeof(uint32_t));
    writer.any_numbers = lcg_array_new(profile->functions.count, sizeof(uint32_t));
    writer.spelt = lcg_array_new(profile->functions.count, sizeof(bool));
    writer.files.numbers = lcg_array_new(profile->strings.all.count, sizeof(uint32_t));
    writer.objects.numbers = lcg_array_new(profile->strings.all.count, sizeof(uint32_t));
    if (lines && edges && writer.numbers && writer.any_numbers && writer.spelt &&
        writer.files.numbers && writer.objects.numbers) {
        number_functions(&writer);
        put_header(&writer);
        put_function_details(&writer);
        put_body(&writer, lines, edges);
        put_corrections(&writer);
        put_states(&writer);
        put_jit_causes(out, profile);
        if (profile->has_stacks || profile->labelled.count > 0) {
            put_stacks(&writer);
        }
        lcg_put(out, "\ntotals:");
        put_costs(&writer, profile->totals);
    } else {
        lcg_output_fail(out);
    }
    free(lines);
    free(edges);
    free(writer.numbers);
    free(writer.any_numbers);
    free(writer.spelt);
    free(writer.files.numbers);
    free(writer.objects.numbers);
    lcg_labels_free(&writer.labels);
}
