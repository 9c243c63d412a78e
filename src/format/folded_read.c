/*
 * Reads folded stacks as flamegraph.pl does, and derives lines and calls from them. Costs are whole
 * numbers, so a file with a fraction in any count is read in millionths.
 */
#include "format/folded.h"
#include "format/numbers.h"
#include "model/header.h"
#include "model/stacks.h"

#define BLANKS " \t"
#define NAME_NO_FRAMES "(no frames)" /* py-spy writes a bare count for a thread outside Python */

enum { MILLION = 1000000 };

struct folded_reader {
    struct lines *lines;
    struct profile *profile;
    uint64_t total;
    bool is_in_millionths, has_nesting;
    uint64_t stacks, bare_counts, double_counts, strays, first_stray;
};

/* The last word if it is like 12, 12. or 12.5; or NULL. */
static char *find_count(char *line) {
    char *word = line + strlen(line);
    for (; word > line && !strchr(BLANKS, word[-1]); word--) {
    }
    const char *end = word + strspn(word, "0123456789");
    end += *end == '.' ? 1 + strspn(end + 1, "0123456789") : 0;
    return lcg_is_digit(*word) && !*end ? word : NULL;
}

static void cut_end(const char *line, char *end, const char *characters) {
    for (; end > line && strchr(characters, end[-1]); end--) {
    }
    *end = '\0';
}

/* Rounded, so it may be a whole million. */
static uint64_t millionths_of(const char *digits) {
    uint64_t value = 0;
    for (uint64_t place = MILLION; place > 1; digits += *digits != '\0') {
        place /= 10;
        value += *digits ? (uint64_t)(*digits - '0') * place : 0;
    }
    return value + (*digits >= '5');
}

static bool change_to_millionths(struct folded_reader *reader) {
    reader->is_in_millionths = true;
    for (uint32_t node = 0; node < reader->profile->stacks.count; node++) {
        *lcg_table_row(&reader->profile->stacks, node) *= MILLION;
    }
    return !__builtin_mul_overflow(reader->total, MILLION, &reader->total);
}

static bool read_count(struct folded_reader *reader, char *text, uint64_t *count) {
    bool fits = lcg_scan_digits(&text, count);
    uint64_t fraction = millionths_of(text + (*text == '.'));
    if (fraction % MILLION != 0 && !reader->is_in_millionths) {
        fits &= change_to_millionths(reader);
    }
    uint64_t scale = reader->is_in_millionths ? MILLION : 1;
    return (fits && !__builtin_mul_overflow(*count, scale, count) &&
            !__builtin_add_overflow(*count, fraction * scale / MILLION, count) &&
            !__builtin_add_overflow(reader->total, *count, &reader->total)) ||
           lcg_reject_line(reader->lines, "the counts add up to more than 64 bits");
}

static void add_stack(struct profile *profile, char *frames, uint64_t count) {
    static const uint64_t nothing = 0;
    for (uint32_t node = NONE; frames;) {
        char *name = frames;
        if ((frames = strchr(frames, ';'))) {
            *frames++ = '\0';
        }
        lcg_unescape(name);
        node = lcg_profile_add_stack(profile, node,
                                     lcg_profile_named_function(profile, name, FILE_UNKNOWN, 0), 0,
                                     frames ? &nothing : &count);
    }
}

/* A name with line breaks in it makes several stray lines for each stack. */
static bool is_other_text(const struct folded_reader *reader) {
    return reader->stacks == 0 || reader->strays > (reader->has_nesting ? 10 : 1) * reader->stacks;
}

static bool reject_other_text(struct folded_reader *reader) {
    reader->lines->number = MAX(reader->first_stray, 1);
    reader->lines->unterminated = false;
    return lcg_reject_line(reader->lines, "this is neither a callgrind file nor folded stacks");
}

static bool skip_stray(struct folded_reader *reader, const char *line) {
    enum { ENOUGH_TO_TELL = 1000 };
    reader->first_stray = reader->strays++ ? reader->first_stray : reader->lines->number;
    /* A callgrind file's costs would pass for stacks. */
    bool is_callgrind = lcg_starts_with(line, "events: ") || lcg_starts_with(line, "fn=");
    return !(is_callgrind || (reader->strays >= ENOUGH_TO_TELL && is_other_text(reader))) ||
           reject_other_text(reader);
}

static bool read_line(struct folded_reader *reader, char *line) {
    char *word = find_count(line);
    uint64_t count;
    if (!word) {
        return skip_stray(reader, line);
    }
    if (!read_count(reader, word, &count)) {
        return false;
    }
    cut_end(line, word, BLANKS);
    reader->double_counts += find_count(line) != NULL;
    reader->bare_counts += !*line;
    reader->stacks += *line != '\0';
    reader->has_nesting |= strchr(line, ';') != NULL;
    cut_end(line, line + strlen(line), ";"); /* LuaJIT's dumpstack ends each frame with one. */
    add_stack(reader->profile, *line ? line : (char[]){NAME_NO_FRAMES}, count);
    return true;
}

static void warn_of_strays(const struct folded_reader *reader) {
    char text[128];
    snprintf(text, sizeof text,
             reader->strays == 1 ? "skipped %llu line that has no count: line %llu"
                                 : "skipped %llu lines that have no count, the first at line %llu",
             (unsigned long long)reader->strays, (unsigned long long)reader->first_stray);
    lcg_profile_add_warning(reader->profile, text);
}

static bool finish(struct folded_reader *reader) {
    struct profile *profile = reader->profile;
    if (is_other_text(reader)) {
        return reject_other_text(reader);
    }
    if (reader->double_counts == reader->stacks + reader->bare_counts) {
        reader->lines->unterminated = false;
        return lcg_reject_line(reader->lines,
                               "each line has two counts, so this is a difference of two profiles, "
                               "as from difffolded.pl. Give those two to 'lua-callgrind diff'. If "
                               "the names only end in numbers, put a ';' after each stack");
    }
    if (reader->strays > 0) {
        warn_of_strays(reader);
    }
    if (reader->is_in_millionths) {
        profile->events[0] =
            (struct event){.name = lcg_profile_string(profile, "Millionths"),
                           .description = lcg_profile_string(
                               profile, "Millionths of the counts of folded stacks")};
    }
    lcg_derive_graph(profile);
    return true;
}

bool lcg_read_folded(struct lines *lines, struct profile *profile) {
    struct folded_reader reader = {.lines = lines, .profile = profile};
    lcg_profile_add_event(profile, EVENT_SAMPLES, "The counts of folded stacks");
    lcg_profile_set_mode(profile, MODE_SAMPLE);
    profile->has_stacks = true;
    for (char *line; !profile->failure && (line = lcg_next_line(lines));) {
        if (*line != '#') {
            read_line(&reader, line);
        }
    }
    return !lines->failed && (profile->failure || finish(&reader));
}
