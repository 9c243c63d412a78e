/* Reads the body of a callgrind file, as Valgrind's manual defines it. */
#include <stdlib.h>

#include "format/callgrind_body.h"
#include "format/callgrind_costs.h"
#include "model/header.h"
#include "model/stacks.h"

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

static bool read_cost_line(struct body *body, char *text) {
    struct profile *profile = body->reader.profile;
    uint64_t costs[MAX_EVENTS];
    if (body->place.function == NONE) {
        return lcg_reject_line(body->reader.lines, "a cost comes before any line 'fn='");
    }
    if (!read_positions(body, &text) || !lcg_read_costs(&body->reader, text, costs)) {
        return false;
    }
    if (body->in_call) {
        lcg_profile_add_call(profile, body->place, body->callee, body->is_resumed ? 0 : body->calls,
                             costs);
        body->callee_file = body->callee_object = NONE;
        body->in_call = body->is_resumed = false;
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
        return lcg_read_function(
            body, value, body->callee_file == NONE ? body->place.file : body->callee_file,
            body->callee_object == NONE ? body->object : body->callee_object, &body->callee);
    }
    if (lcg_equal(key, "fn")) {
        body->place.file = body->function_file;
        return lcg_read_function(body, value, body->function_file, body->object,
                                 &body->place.function);
    }
    if (lcg_equal(key, "cfi") || lcg_equal(key, "cfl")) {
        return lcg_read_path(body, FILES, value, &body->callee_file);
    }
    if (lcg_equal(key, "fl") || lcg_equal(key, "fi") || lcg_equal(key, "fe")) {
        bool ok = lcg_read_path(body, FILES, value, &body->place.file);
        body->function_file = key[1] == 'l' ? body->place.file : body->function_file;
        return ok;
    }
    if (lcg_equal(key, "ob") || lcg_equal(key, "cob")) {
        return lcg_read_path(body, OBJECTS, value,
                             key[0] == 'c' ? &body->callee_object : &body->object);
    }
    /* Jumps have no cost, but the names that they define may be used again. */
    if (lcg_equal(key, "jfi") || lcg_equal(key, "jfn") || lcg_equal(key, "frfn")) {
        return lcg_read_name(body, lcg_equal(key, "jfi") ? FILES : FUNCTIONS, value, &unused) !=
               NULL;
    }
    return lcg_equal(key, "jump") || lcg_equal(key, "jcnd") || lcg_equal(key, "rec") ||
           lcg_reject_line(body->reader.lines, "'%.40s=' is not part of the callgrind format", key);
}

static bool read_line(struct body *body, char *line) {
    struct callgrind_reader *reader = &body->reader;
    if (lcg_is_digit(*line) || *line == '+' || *line == '-' || *line == '*') {
        return (reader->part.in_body || lcg_begin_body(reader)) && read_cost_line(body, line);
    }
    if (*line == '#') {
        return lcg_read_comment(body, line);
    }
    if (body->in_call) {
        return lcg_reject_line(reader->lines, "the line after 'calls=' must give the call's cost");
    }
    char *end = line;
    for (; (*end | 0x20) >= 'a' && (*end | 0x20) <= 'z'; end++) {
    }
    char separator = *end;
    if (end == line || (separator != '=' && separator != ':')) {
        return lcg_starts_with(line, XDEBUG_BANNER) ||
               lcg_reject_line(reader->lines, "'%.60s' is not a line of the callgrind format",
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
    if (profile->has_stacks && body->reader.some_part_lacks_stacks) {
        lcg_drop_partial_stacks(profile);
    }
    if (body->timelines > 0 && (body->parts > 1 || profile->periods.count != 1)) {
        lcg_profile_warn(profile, WARNING_TIMELINES_APART);
        lcg_timeline_free(&profile->timeline);
    }
    lcg_table_free(&body->aliases);
    free(body->labels.items);
    free(body->stacks.items);
    free(body);
    return !lines->failed;
}
