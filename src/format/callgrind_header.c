/* Reads the `key: value` lines of a callgrind file. */
#include "format/callgrind_reader.h"

uint32_t lcg_read_text(struct callgrind_reader *reader, char *text) {
    if (reader->ours) {
        lcg_unescape(text);
    }
    return lcg_profile_string(reader->profile, text);
}

/* Cuts the text at the first of the separators, and returns what follows. */
static char *split(char *text, const char *separators) {
    char *end = text + strcspn(text, separators);
    char *rest = lcg_skip_spaces(end + (*end != '\0'));
    for (; end > text && (end[-1] == ' ' || end[-1] == '\t'); end--) {
    }
    *end = '\0';
    return rest;
}

static bool read_description(struct callgrind_reader *reader, char *text) {
    struct profile *profile = reader->profile;
    char *value = split(text, ":");
    for (int figure = 0; figure < FIGURE_COUNT; figure++) {
        uint64_t count;
        char *end = value;
        if (lcg_equal(text, lcg_figure_names[figure]) && lcg_scan_digits(&end, &count) && !*end) {
            lcg_profile_sum(profile, &profile->figures[figure], &count, 1);
            return true;
        }
    }
    if (reader->ours) {
        lcg_unescape(text);
        lcg_unescape(value);
    }
    lcg_read_note(profile, text, value, &reader->part.clock);
    return true;
}

static bool read_event(struct callgrind_reader *reader, char *text) {
    char *description = split(text, ":"), *formula = split(text, "=");
    struct event_details details = {lcg_read_text(reader, text), lcg_read_text(reader, description),
                                    lcg_profile_string(reader->profile, formula)};
    uint32_t at = 0;
    for (; at < reader->detail_count && reader->details[at].name != details.name; at++) {
    }
    if (at == COUNT_OF(reader->details)) {
        return lcg_reject_line(reader->lines, "there are more than %d events", MAX_EVENTS);
    }
    reader->details[at] = details;
    reader->detail_count = MAX(reader->detail_count, at + 1);
    return true;
}

static bool read_events(struct callgrind_reader *reader, char *text) {
    struct file_part *part = &reader->part;
    for (part->column_count = 0; *text; part->column_count++) {
        char *name = text;
        text = split(text, " \t");
        if (part->column_count == MAX_EVENTS) {
            return lcg_reject_line(reader->lines, "there are more than %d events", MAX_EVENTS);
        }
        part->names[part->column_count] = lcg_read_text(reader, name);
        for (uint32_t earlier = 0; earlier < part->column_count; earlier++) {
            if (part->names[earlier] == part->names[part->column_count]) {
                return lcg_reject_line(reader->lines, "the event %.80s is listed twice", name);
            }
        }
    }
    return part->column_count > 0 || lcg_reject_line(reader->lines, "no event is listed");
}

static bool read_positions(struct callgrind_reader *reader, char *text) {
    reader->line_position = NONE;
    for (reader->position_count = 0; *text; reader->position_count++) {
        char *kind = text;
        text = split(text, " \t");
        if (reader->position_count == MAX_POSITIONS ||
            !(lcg_equal(kind, "line") || lcg_equal(kind, "instr") || lcg_equal(kind, "bb"))) {
            return lcg_reject_line(reader->lines, "'%.80s' is not a kind of position", kind);
        }
        reader->line_position =
            lcg_equal(kind, "line") ? reader->position_count : reader->line_position;
    }
    return reader->position_count > 0 || lcg_reject_line(reader->lines, "no position is listed");
}

static bool read_totals(struct callgrind_reader *reader, char *text) {
    reader->part.has_totals = true;
    memset(reader->part.claimed, 0, sizeof reader->part.claimed);
    for (uint32_t column = 0; *text && column < MAX_EVENTS; column++) {
        if (!lcg_read_number(reader->lines, &text, &reader->part.claimed[column])) {
            return false;
        }
    }
    return true;
}

static bool read_creator(struct callgrind_reader *reader, char *text) {
    reader->ending =
        lcg_starts_with(text, "xdebug") ? ENDS_WITH_SUMMARY
        : lcg_starts_with(text, "callgrind-") || lcg_starts_with(text, CALLGRIND_CREATOR " ")
            ? ENDS_WITH_TOTALS
            : ENDS_ANYHOW;
    return true;
}

static bool read_command(struct callgrind_reader *reader, char *text) {
    reader->profile->command = lcg_read_text(reader, text);
    return true;
}

static bool read_version(struct callgrind_reader *reader, char *text) {
    uint64_t major;
    const char *version = text;
    return (lcg_scan_digits(&text, &major) && major <= 1) ||
           lcg_reject_line(reader->lines, "version %.20s of the callgrind format is unknown",
                           version);
}

static const struct {
    const char *key;
    bool (*read)(struct callgrind_reader *reader, char *value);
    bool opens_part;
} keys[] = {
    {"version", read_version, true},
    {"creator", read_creator, true},
    {"cmd", read_command, false},
    {"desc", read_description, false},
    {"event", read_event, false},
    {"events", read_events, true},
    {"positions", read_positions, true},
    {"totals", read_totals, false},
    {"part", NULL, true},
    {"pid", NULL, true},
    {"thread", NULL, true},
};

bool lcg_read_header_line(struct callgrind_reader *reader, const char *key, char *value) {
    struct file_part *part = &reader->part;
    part->has_summary |= lcg_equal(key, "summary");
    for (size_t at = 0; at < COUNT_OF(keys); at++) {
        if (lcg_equal(key, keys[at].key)) {
            bool is_over = part->in_body || (part->has_totals && part->column_count > 0);
            if (keys[at].opens_part && is_over && !lcg_end_part(reader)) {
                return false;
            }
            return !keys[at].read || keys[at].read(reader, value);
        }
    }
    return true;
}

static uint32_t event_named(const struct profile *profile, const char *name, size_t length) {
    uint32_t id = lcg_strings_find(&profile->strings, name, length);
    for (uint32_t event = 0; event < profile->event_count; event++) {
        if (profile->events[event].name == id) {
            return event;
        }
    }
    return NONE;
}

/* NONE if it is new and too late: the columns are fixed by the first part. */
static uint32_t add_event(struct callgrind_reader *reader, uint32_t name, bool is_first_part) {
    struct profile *profile = reader->profile;
    const char *text = lcg_text(profile, name), *description = NULL;
    for (uint32_t at = 0; at < reader->detail_count; at++) {
        if (reader->details[at].name == name && reader->details[at].description) {
            description = lcg_text(profile, reader->details[at].description);
        }
    }
    if (is_first_part && event_named(profile, text, strlen(text)) == NONE) {
        lcg_profile_add_event(profile, text, description);
    }
    return event_named(profile, text, strlen(text));
}

/* As in "Ir + 10 * Dr". False if it uses an event that is not there, and then it is left out. */
static bool read_formula(const struct profile *profile, char *text, uint64_t *factors) {
    for (; *text; text = lcg_skip_spaces(text + (*text == '+'))) {
        uint64_t factor = 1;
        if (lcg_is_digit(*text) && !lcg_scan_digits(&text, &factor)) {
            return false;
        }
        text += strspn(text, " \t*");
        size_t length = strcspn(text, " \t+");
        uint32_t event = event_named(profile, text, length);
        if (event == NONE || __builtin_add_overflow(factors[event], factor, &factors[event])) {
            return false;
        }
        text = lcg_skip_spaces(text + length);
    }
    return true;
}

static void add_derived_events(struct callgrind_reader *reader) {
    struct profile *profile = reader->profile;
    for (uint32_t at = 0; at < reader->detail_count && profile->event_count < MAX_EVENTS; at++) {
        const struct event_details *details = &reader->details[at];
        struct derived_event derived = {.event = profile->event_count};
        if (details->formula &&
            read_formula(profile, profile->strings.all.items[details->formula].text,
                         derived.factors) &&
            add_event(reader, details->name, true) == derived.event) {
            reader->derived[reader->derived_count++] = derived;
        }
    }
}

bool lcg_begin_body(struct callgrind_reader *reader) {
    struct file_part *part = &reader->part;
    struct profile *profile = reader->profile;
    bool is_first_part = profile->event_count == 0;
    if (part->column_count == 0) {
        return lcg_reject_line(reader->lines, "the line 'events:' is missing from the header");
    }
    for (uint32_t column = 0; column < part->column_count; column++) {
        if ((part->events[column] = add_event(reader, part->names[column], is_first_part)) ==
            NONE) {
            return lcg_reject_line(reader->lines,
                                   "this part has the event %.80s, which the first lacks",
                                   lcg_text(profile, part->names[column]));
        }
        if (!is_first_part && profile->events[part->events[column]].combination != COMBINE_BY_SUM) {
            return lcg_reject_line(
                reader->lines,
                "%.80s does not add up in joined profiles: use 'lua-callgrind merge'",
                lcg_text(profile, part->names[column]));
        }
    }
    if (is_first_part) {
        add_derived_events(reader);
    }
    memcpy(part->sums_before, profile->totals, sizeof part->sums_before);
    part->in_body = true;
    return true;
}

bool lcg_end_part(struct callgrind_reader *reader) {
    struct file_part *part = &reader->part;
    const struct profile *profile = reader->profile;
    if (!part->has_totals && (reader->ending == ENDS_WITH_TOTALS ||
                              (reader->ending == ENDS_WITH_SUMMARY && !part->has_summary))) {
        return lcg_reject_line(reader->lines,
                               "the file is cut off: its closing line '%s:' is missing",
                               reader->ending == ENDS_WITH_TOTALS ? "totals" : "summary");
    }
    if (!part->in_body && !lcg_begin_body(reader)) {
        return false;
    }
    for (uint32_t column = 0; part->has_totals && column < part->column_count; column++) {
        uint32_t event = part->events[column];
        uint64_t sum = profile->totals[event] - part->sums_before[event];
        if (sum != part->claimed[column]) {
            return lcg_reject_line(reader->lines,
                                   "the file is cut off or damaged: its %.80s add up to %llu, but "
                                   "its totals say %llu",
                                   lcg_text(profile, part->names[column]), (unsigned long long)sum,
                                   (unsigned long long)part->claimed[column]);
        }
    }
    lcg_profile_add_clock(reader->profile, part->clock);
    part->clock = BY_NO_CLOCK;
    reader->some_part_lacks_stacks |= !part->has_stacks;
    part->in_body = part->has_totals = part->has_summary = part->has_stacks = false;
    return true;
}
