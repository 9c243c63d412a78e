/* Reads the `#lcg` comments of our own files. */
#include "format/callgrind_body.h"
#include "format/callgrind_costs.h"
#include "format/callgrind_timeline.h"
#include "model/header.h"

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
    body->stacks.count = body->labels.count = 0;
    body->parts++;
    return read_small_numbers(body, &text, &version, 1) &&
           (version <= CALLGRIND_EXTENSION_VERSION ||
            lcg_reject_line(body->reader.lines, "format version %u needs a newer lua-callgrind",
                            version));
}

static bool read_our_function(struct body *body, char *text) {
    uint32_t fields[5] = {0}, level = 0;
    if (!read_small_numbers(body, &text, fields, 5) ||
        (*text && !read_small_numbers(body, &text, &level, 1))) {
        return false;
    }
    struct alias *alias = lcg_alias_of(body, FUNCTIONS, fields[0]);
    if (alias) {
        *alias = (struct alias){.line = fields[1],
                                .twin = fields[2],
                                .context = fields[3],
                                .name_length = fields[4],
                                .level = level,
                                .detailed = true};
    }
    return alias != NULL;
}

static bool read_our_origin(struct body *body, char *text) {
    uint32_t number = 0;
    struct origin origin = {0};
    struct alias *alias = read_small_numbers(body, &text, &number, 1) &&
                                  lcg_read_number(body->reader.lines, &text, &origin.source) &&
                                  read_small_numbers(body, &text, &origin.text, 1)
                              ? lcg_alias_of(body, FUNCTIONS, number)
                              : NULL;
    if (alias) {
        origin.name = lcg_read_text(&body->reader, text);
        alias->origin = origin;
    }
    return alias != NULL;
}

static bool read_our_resumed(struct body *body, char *text) {
    (void)text;
    return body->is_resumed = true;
}

/* A star gives NONE. */
static bool read_number_or_any(struct body *body, char **text, uint32_t *value) {
    if (**text != '*') {
        return read_small_numbers(body, text, value, 1);
    }
    *text = lcg_skip_spaces(*text + 1);
    *value = NONE;
    return true;
}

/* Replaces a number of the file's with the plain function that it stands for. */
static bool resolve(struct body *body, uint32_t *function) {
    const struct profile *profile = body->reader.profile;
    if ((*function = lcg_function_numbered(body, *function)) == NONE || profile->failure) {
        return false;
    }
    *function = profile->functions.items[*function].plain;
    return true;
}

static bool read_correction(struct body *body, char *text, bool is_omitted) {
    struct correction correction = {.is_omitted = is_omitted};
    uint64_t costs[MAX_EVENTS];
    if (!read_small_numbers(body, &text, &correction.caller, 1) ||
        !read_number_or_any(body, &text, &correction.line) ||
        !read_number_or_any(body, &text, &correction.callee) ||
        !resolve(body, &correction.caller) ||
        (correction.callee != NONE && !resolve(body, &correction.callee)) ||
        !lcg_read_costs(&body->reader, text, costs)) {
        return false;
    }
    lcg_profile_add_correction(body->reader.profile, correction, costs);
    return true;
}

static bool read_our_omitted(struct body *body, char *text) {
    return read_correction(body, text, true);
}

static bool read_our_repeated(struct body *body, char *text) {
    return read_correction(body, text, false);
}

static bool read_our_nested(struct body *body, char *text) {
    uint32_t id = 0;
    uint64_t costs[MAX_EVENTS];
    if (!read_small_numbers(body, &text, &id, 1) ||
        (id = lcg_function_numbered(body, id)) == NONE ||
        !lcg_read_costs(&body->reader, text, costs)) {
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
        (id = lcg_function_numbered(body, fields[FUNCTION])) == NONE ||
        !lcg_read_costs(&body->reader, text, costs)) {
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
    return body->reader.profile->has_stacks = body->reader.part.has_stacks = true;
}

static bool read_our_sample(struct body *body, char *text) {
    enum { STACK, WEIGHT, STATE };
    uint32_t fields[3] = {0};
    if (!lcg_read_stack_number(body, &text, &fields[STACK]) ||
        !read_small_numbers(body, &text, &fields[WEIGHT], 2)) {
        return false;
    }
    if (fields[STATE] >= STATE_COUNT) {
        return lcg_reject_line(body->reader.lines, "%u is not a state of the VM", fields[STATE]);
    }
    lcg_profile_add_sample(body->reader.profile,
                           (struct sample){fields[STACK], fields[WEIGHT],
                                           (enum vm_state)fields[STATE],
                                           lcg_read_text(&body->reader, text)});
    return true;
}

static bool read_our_samples_mark(struct body *body, char *text) {
    (void)text;
    return body->reader.profile->has_samples = true;
}

static bool read_numbers(struct body *body, char **text, uint64_t *values, int count) {
    bool ok = true;
    for (int at = 0; ok && at < count; at++) {
        ok = lcg_read_number(body->reader.lines, text, &values[at]);
    }
    return ok;
}

static bool read_our_states(struct body *body, char *text) {
    uint32_t function = 0;
    uint64_t samples[STATE_COUNT];
    if (!read_small_numbers(body, &text, &function, 1) || !resolve(body, &function) ||
        !read_numbers(body, &text, samples, STATE_COUNT)) {
        return false;
    }
    lcg_profile_add_states(body->reader.profile, function, samples);
    return true;
}

static bool read_our_time(struct body *body, char *text) {
    uint64_t times[2];
    if (!read_numbers(body, &text, times, 2)) {
        return false;
    }
    lcg_profile_add_time(body->reader.profile, (struct time_span){times[0], times[1]});
    return true;
}

/* A dash gives "". */
static uint32_t read_word(struct body *body, char **text) {
    char *word = *text, *end = word + strcspn(word, " \t");
    *text = lcg_skip_spaces(end);
    *end = '\0';
    return lcg_equal(word, "-") ? 0 : lcg_read_text(&body->reader, word);
}

static bool read_our_jit_cause(struct body *body, char *text) {
    struct jit_cause cause = {.reason = read_word(body, &text)};
    uint64_t values[JIT_VALUES];
    if (!read_numbers(body, &text, values, JIT_VALUES) ||
        !read_small_numbers(body, &text, &cause.line, 1)) {
        return false;
    }
    cause.detail = read_word(body, &text);
    cause.file = lcg_read_text(&body->reader, text);
    lcg_profile_add_jit_cause(body->reader.profile, cause, values);
    return true;
}

bool lcg_read_comment(struct body *body, char *line) {
    static const struct {
        const char *start;
        bool (*read)(struct body *body, char *text);
    } ours[] = {
        {"#lcg version ", read_our_version},     {"#lcg function ", read_our_function},
        {"#lcg nested ", read_our_nested},       {"#lcg stack ", read_our_stack},
        {"#lcg stacks", read_our_stacks_mark},   {"#lcg sample ", read_our_sample},
        {"#lcg samples", read_our_samples_mark}, {"#lcg origin ", read_our_origin},
        {"#lcg resumed", read_our_resumed},      {"#lcg omitted ", read_our_omitted},
        {"#lcg repeated ", read_our_repeated},   {"#lcg states ", read_our_states},
        {"#lcg jit ", read_our_jit_cause},       {"#lcg recorded ", read_our_time},
    };
    for (size_t at = 0; at < (body->reader.ours ? COUNT_OF(ours) : 1); at++) {
        if (lcg_starts_with(line, ours[at].start)) {
            return ours[at].read(body, lcg_skip_spaces(line + strlen(ours[at].start)));
        }
    }
    return !body->reader.ours || lcg_read_timeline_comment(body, line);
}
