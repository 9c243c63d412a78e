/* Reads the body of a callgrind file, as Valgrind's manual defines it, and our own comments. */
#include <stdlib.h>

#include "format/callgrind_reader.h"

enum name_space { OBJECTS, FILES, FUNCTIONS };

/* What a compressed name stands for, and the function that it last meant. */
struct alias {
    uint32_t text, function;
    uint32_t line, twin, context, name_length; /* from `#lcg function` */
    bool spelt, detailed, resolved;
    uint32_t file, object;
};

struct body {
    struct callgrind_reader reader;
    struct table aliases; /* number, name space */
    ARRAY(uint32_t) stacks;
    uint64_t stack_totals[MAX_EVENTS]; /* if these fit, so does any sum that is made of stacks */
    uint64_t positions[MAX_POSITIONS];
    struct place place;
    uint32_t object, function_file, unknown;
    uint32_t callee, callee_file, callee_object; /* NONE unless given for the next call */
    uint64_t calls;
    bool in_call;
};

static struct alias *alias_of(struct body *body, enum name_space space, uint64_t number) {
    uint64_t *values = lcg_table_values(&body->aliases, lcg_key_of_words(number, space));
    if (!values) {
        lcg_reject_line(body->reader.lines, OUT_OF_MEMORY);
    }
    return (struct alias *)values;
}

/* Reads "name", "(1) name" or "(1)". A plain name is put in `plain`. */
static struct alias *read_name(struct body *body, enum name_space space, char *text,
                               struct alias *plain) {
    char *rest = text + (*text == '(');
    uint64_t number;
    bool numbered = *text == '(' && lcg_is_digit(*rest), fits = lcg_scan_digits(&rest, &number);
    if (!numbered || *rest != ')') {
        *plain = (struct alias){.text = lcg_read_text(&body->reader, text)};
        return plain;
    }
    struct alias *alias = fits ? alias_of(body, space, number) : NULL;
    rest = lcg_skip_spaces(rest + 1);
    if (alias && *rest) {
        alias->text = lcg_read_text(&body->reader, rest);
        alias->spelt = true;
        alias->resolved = false;
    } else if (!fits || (alias && !alias->spelt)) {
        lcg_reject_line(body->reader.lines, "the name %.30s %s", text,
                        fits ? "has not been defined" : "has too large a number");
        return NULL;
    }
    return alias;
}

static bool read_path(struct body *body, enum name_space space, char *text, uint32_t *path) {
    struct alias plain;
    const struct alias *alias = read_name(body, space, text, &plain);
    if (alias) {
        bool is_unknown = alias->text == 0 || alias->text == body->unknown;
        *path = !is_unknown ? alias->text : space == FILES ? body->unknown : 0;
    }
    return alias != NULL;
}

static uint32_t function_numbered(struct body *body, uint64_t number) {
    uint32_t row = lcg_table_find(&body->aliases, lcg_key_of_words(number, FUNCTIONS));
    const struct alias *alias =
        row == NONE ? NULL : (struct alias *)lcg_table_row(&body->aliases, row);
    if (!alias || !alias->resolved) {
        lcg_reject_line(body->reader.lines, "function %llu has not been defined",
                        (unsigned long long)number);
        return NONE;
    }
    return alias->function;
}

/* The name in the file is a label, which may have a suffix after the function's own name. */
static bool add_details(struct body *body, const struct alias *alias, struct function *function) {
    struct profile *profile = body->reader.profile;
    const struct string *label = &profile->strings.all.items[alias->text];
    function->line = alias->line;
    function->twin = alias->twin;
    function->name =
        lcg_intern(&profile->strings, label->text, MIN(alias->name_length, label->length));
    if (function->name == NONE) {
        return lcg_reject_line(body->reader.lines, OUT_OF_MEMORY);
    }
    if (alias->context && (function->context = function_numbered(body, alias->context)) == NONE) {
        return false;
    }
    uint32_t depth = 0;
    for (uint32_t id = function->context; id != NONE; id = profile->functions.items[id].context) {
        depth++;
    }
    return depth <= MAX_CONTEXT_DEPTH ||
           lcg_reject_line(body->reader.lines, "contexts nest too deeply");
}

static bool read_function(struct body *body, char *text, uint32_t file, uint32_t object,
                          uint32_t *id) {
    struct alias plain, *alias = read_name(body, FUNCTIONS, text, &plain);
    if (!alias) {
        return false;
    }
    if (!alias->resolved || alias->file != file || alias->object != object) {
        struct function function = {alias->text, file, object, .context = NONE};
        if (alias->detailed && !add_details(body, alias, &function)) {
            return false;
        }
        alias->function = lcg_profile_function(body->reader.profile, function);
        alias->file = file;
        alias->object = object;
        alias->resolved = true;
    }
    *id = alias->function;
    return true;
}

ALWAYS_INLINE bool read_positions(struct body *body, char **text) {
    for (uint32_t at = 0; at < body->reader.position_count; at++) {
        uint64_t *position = &body->positions[at], value = 0;
        char sign = **text;
        *text += sign == '+' || sign == '-' || sign == '*';
        if (sign == '*') {
            *text = lcg_skip_spaces(*text);
        } else if (!lcg_read_number(body->reader.lines, text, &value)) {
            return false;
        }
        /* callgrind.lua writes -1 for the line of a C function. */
        *position = sign == '-'          ? *position - MIN(value, *position)
                    : lcg_is_digit(sign) ? value
                                         : *position + value;
    }
    uint64_t line =
        body->reader.line_position == NONE ? 0 : body->positions[body->reader.line_position];
    body->place.line = (uint32_t)line;
    return line < NONE || lcg_reject_line(body->reader.lines, "the line number is too large");
}

static bool derive_costs(struct callgrind_reader *reader, uint64_t *costs) {
    for (uint32_t at = 0; at < reader->derived_count; at++) {
        const struct derived_event *derived = &reader->derived[at];
        uint64_t *sum = &costs[derived->event], term;
        for (uint32_t event = 0; event < derived->event; event++) {
            if (__builtin_mul_overflow(costs[event], derived->factors[event], &term) ||
                __builtin_add_overflow(*sum, term, sum)) {
                return lcg_reject_line(reader->lines, "a derived cost does not fit in 64 bits");
            }
        }
    }
    return true;
}

ALWAYS_INLINE bool read_costs(struct callgrind_reader *reader, char *text, uint64_t *costs) {
    memset(costs, 0, reader->profile->event_count * sizeof *costs);
    for (uint32_t column = 0; *text; column++) {
        if (column == reader->part.column_count) {
            return lcg_reject_line(reader->lines, "there are more costs than the %u events",
                                   column);
        }
        /* Xdebug 2 gives a function that frees memory a negative cost. */
        bool is_negative = *text == '-' && reader->ending == ENDS_WITH_SUMMARY;
        text += is_negative;
        if (!lcg_read_number(reader->lines, &text, &costs[reader->part.events[column]])) {
            return false;
        }
        if (is_negative) {
            costs[reader->part.events[column]] = 0;
            lcg_profile_add_note(reader->profile, NOTE_WARNING, "negative costs were taken as 0");
        }
    }
    return reader->derived_count == 0 || derive_costs(reader, costs);
}

static bool read_cost_line(struct body *body, char *text) {
    struct profile *profile = body->reader.profile;
    uint64_t costs[MAX_EVENTS];
    if (body->place.function == NONE) {
        return lcg_reject_line(body->reader.lines, "a cost comes before any line 'fn='");
    }
    if (!read_positions(body, &text) || !read_costs(&body->reader, text, costs)) {
        return false;
    }
    if (body->in_call) {
        lcg_profile_add_call(profile, body->place, body->callee, body->calls, costs);
        body->callee_file = body->callee_object = NONE;
        body->in_call = false;
    } else {
        lcg_profile_add_cost(profile, body->place, costs);
    }
    return true;
}

static bool read_specification(struct body *body, const char *key, char *value) {
    struct alias unused;
    if (lcg_equal(key, "calls")) {
        body->in_call = true;
        return body->callee == NONE
                   ? lcg_reject_line(body->reader.lines, "a call comes before any line 'cfn='")
                   : lcg_read_number(body->reader.lines, &value, &body->calls);
    }
    if (lcg_equal(key, "cfn")) {
        return read_function(
            body, value, body->callee_file == NONE ? body->place.file : body->callee_file,
            body->callee_object == NONE ? body->object : body->callee_object, &body->callee);
    }
    if (lcg_equal(key, "fn")) {
        body->place.file = body->function_file;
        return read_function(body, value, body->function_file, body->object, &body->place.function);
    }
    if (lcg_equal(key, "cfi") || lcg_equal(key, "cfl")) {
        return read_path(body, FILES, value, &body->callee_file);
    }
    if (lcg_equal(key, "fl") || lcg_equal(key, "fi") || lcg_equal(key, "fe")) {
        bool ok = read_path(body, FILES, value, &body->place.file);
        body->function_file = key[1] == 'l' ? body->place.file : body->function_file;
        return ok;
    }
    if (lcg_equal(key, "ob") || lcg_equal(key, "cob")) {
        return read_path(body, OBJECTS, value,
                         key[0] == 'c' ? &body->callee_object : &body->object);
    }
    /* Jumps have no cost, but the names that they define may be used again. */
    if (lcg_equal(key, "jfi") || lcg_equal(key, "jfn") || lcg_equal(key, "frfn")) {
        return read_name(body, lcg_equal(key, "jfi") ? FILES : FUNCTIONS, value, &unused) != NULL;
    }
    return lcg_equal(key, "jump") || lcg_equal(key, "jcnd") || lcg_equal(key, "rec") ||
           lcg_reject_line(body->reader.lines, "'%.40s=' is not part of the callgrind format", key);
}

static bool read_small_numbers(struct body *body, char **text, uint32_t *values, int count) {
    for (int at = 0; at < count; at++) {
        uint64_t value;
        if (!lcg_read_number(body->reader.lines, text, &value)) {
            return false;
        }
        if (value >= NONE) {
            return lcg_reject_line(body->reader.lines, "%llu is too large",
                                   (unsigned long long)value);
        }
        values[at] = (uint32_t)value;
    }
    return true;
}

static bool read_our_version(struct body *body, char *text) {
    uint32_t version = 0;
    body->reader.ours = true;
    body->reader.ending = ENDS_WITH_TOTALS;
    lcg_table_free(&body->aliases);
    body->stacks.count = 0;
    return read_small_numbers(body, &text, &version, 1) &&
           (version <= CALLGRIND_EXTENSION_VERSION ||
            lcg_reject_line(body->reader.lines, "format version %u needs a newer lua-callgrind",
                            version));
}

static bool read_our_function(struct body *body, char *text) {
    uint32_t fields[5] = {0};
    struct alias *alias =
        read_small_numbers(body, &text, fields, 5) ? alias_of(body, FUNCTIONS, fields[0]) : NULL;
    if (alias) {
        *alias = (struct alias){.line = fields[1],
                                .twin = fields[2],
                                .context = fields[3],
                                .name_length = fields[4],
                                .detailed = true};
    }
    return alias != NULL;
}

static bool read_our_nested(struct body *body, char *text) {
    uint32_t id = 0;
    uint64_t costs[MAX_EVENTS];
    if (!read_small_numbers(body, &text, &id, 1) || (id = function_numbered(body, id)) == NONE ||
        !read_costs(&body->reader, text, costs)) {
        return false;
    }
    lcg_profile_add_nested(body->reader.profile, id, costs);
    return true;
}

static bool read_our_stack(struct body *body, char *text) {
    enum { PARENT, FUNCTION, LINE };
    uint32_t fields[3] = {0}, id;
    uint64_t costs[MAX_EVENTS];
    if (!read_small_numbers(body, &text, fields, 3) ||
        (id = function_numbered(body, fields[FUNCTION])) == NONE ||
        !read_costs(&body->reader, text, costs)) {
        return false;
    }
    if (fields[PARENT] > body->stacks.count) {
        return lcg_reject_line(body->reader.lines, "stack %u has not been defined", fields[PARENT]);
    }
    lcg_profile_sum(body->reader.profile, body->stack_totals, costs,
                    body->reader.profile->event_count);
    uint32_t parent = fields[PARENT] ? body->stacks.items[fields[PARENT] - 1] : NONE;
    uint32_t node = lcg_profile_add_stack(body->reader.profile, parent, id, fields[LINE], costs);
    return ARRAY_PUSH(body->stacks, node) || lcg_reject_line(body->reader.lines, OUT_OF_MEMORY);
}

static bool read_our_stacks_mark(struct body *body, char *text) {
    body->reader.profile->stacks_by_line = lcg_equal(text, "lines");
    return body->reader.profile->has_stacks = true;
}

static bool read_our_sample(struct body *body, char *text) {
    enum { STACK, WEIGHT, STATE };
    uint32_t fields[3] = {0};
    if (!read_small_numbers(body, &text, fields, 3)) {
        return false;
    }
    if (fields[STACK] == 0 || fields[STACK] > body->stacks.count) {
        return lcg_reject_line(body->reader.lines, "stack %u has not been defined", fields[STACK]);
    }
    if (fields[STATE] >= STATE_COUNT) {
        return lcg_reject_line(body->reader.lines, "%u is not a state of the VM", fields[STATE]);
    }
    lcg_profile_add_sample(body->reader.profile,
                           (struct sample){body->stacks.items[fields[STACK] - 1], fields[WEIGHT],
                                           (enum vm_state)fields[STATE],
                                           lcg_read_text(&body->reader, text)});
    return true;
}

static bool read_our_samples_mark(struct body *body, char *text) {
    (void)text;
    return body->reader.profile->has_samples = true;
}

static bool read_comment(struct body *body, char *line) {
    static const struct {
        const char *start;
        bool (*read)(struct body *body, char *text);
    } ours[] = {
        {"#lcg version ", read_our_version},     {"#lcg function ", read_our_function},
        {"#lcg nested ", read_our_nested},       {"#lcg stack ", read_our_stack},
        {"#lcg stacks", read_our_stacks_mark},   {"#lcg sample ", read_our_sample},
        {"#lcg samples", read_our_samples_mark},
    };
    for (size_t at = 0; at < (body->reader.ours ? COUNT_OF(ours) : 1); at++) {
        if (lcg_starts_with(line, ours[at].start)) {
            return ours[at].read(body, lcg_skip_spaces(line + strlen(ours[at].start)));
        }
    }
    return true;
}

static bool read_line(struct body *body, char *line) {
    struct callgrind_reader *reader = &body->reader;
    if (lcg_is_digit(*line) || *line == '+' || *line == '-' || *line == '*') {
        return (reader->part.in_body || lcg_begin_body(reader)) && read_cost_line(body, line);
    }
    if (*line == '#') {
        return read_comment(body, line);
    }
    if (body->in_call) {
        return lcg_reject_line(reader->lines, "the line after 'calls=' must give the call's cost");
    }
    char *end = line;
    for (; (*end | 0x20) >= 'a' && (*end | 0x20) <= 'z'; end++) {
    }
    char separator = *end;
    if (end == line || (separator != '=' && separator != ':')) {
        return lcg_reject_line(reader->lines, "'%.60s' is not a line of the callgrind format",
                               line);
    }
    *end = '\0';
    if (separator == ':') {
        return lcg_read_header_line(reader, line, lcg_skip_spaces(end + 1));
    }
    return (reader->part.in_body || lcg_begin_body(reader)) &&
           read_specification(body, line, lcg_skip_spaces(end + 1));
}

bool lcg_read_callgrind(struct lines *lines, struct profile *profile, bool *proved_whole) {
    struct body *body = calloc(1, sizeof *body);
    if (!body) {
        return lcg_reject_line(lines, OUT_OF_MEMORY);
    }
    body->reader.lines = lines;
    body->reader.profile = profile;
    body->reader.position_count = 1;
    body->aliases.width = (sizeof(struct alias) + 7) / 8;
    body->unknown = body->function_file = body->place.file =
        lcg_profile_string(profile, FILE_UNKNOWN);
    body->place.function = body->callee = body->callee_file = body->callee_object = NONE;

    for (char *line; !profile->failure && (line = lcg_next_line(lines)) && read_line(body, line);) {
    }
    *proved_whole = body->reader.part.has_totals || body->reader.ending != ENDS_ANYHOW;
    if (!lines->failed && !profile->failure && body->in_call) {
        lcg_reject_line(lines, "the file is cut off: its last call has no cost");
    } else if (!lines->failed && !profile->failure) {
        lcg_end_part(&body->reader);
    }
    lcg_table_free(&body->aliases);
    free(body->stacks.items);
    free(body);
    return !lines->failed;
}
