/* Tells a callgrind file from folded stacks by its first line, and calls that reader. */
#include "format/read.h"

#include "format/callgrind.h"
#include "format/folded.h"
#include "format/numbers.h"

static bool is_callgrind(const char *line) {
    static const char *const starts[] = {
        "# callgrind format", XDEBUG_BANNER, "version:", "creator:", "events:", "event:",
        "positions:",         "cmd:",        "desc:",    "pid:",     "part:",   "thread:",
        "summary:",           "totals:",     "fl=",      "fn=",      "ob="};
    for (size_t at = 0; at < COUNT_OF(starts); at++) {
        size_t length = strlen(starts[at]);
        /* "event:emit;draw 3" is a folded stack. */
        if (strncmp(line, starts[at], length) == 0) {
            return line[length - 1] != ':' || strchr(" \t", line[length]) ||
                   (!strchr(line, ';') &&
                    !(strchr(line, ' ') && lcg_is_digit(line[strlen(line) - 1])));
        }
    }
    return false;
}

bool lcg_read_profile(struct lines *lines, struct profile *profile, bool *may_be_cut) {
    char *line;
    while ((line = lcg_next_line(lines)) && *line == '#' && !is_callgrind(line)) {
    }
    bool proved_whole = false;
    lines->pushed_back = line;
    if (!line) {
        return lines->failed ? false : lcg_reject_line(lines, "the file is empty");
    }
    if (is_callgrind(line)) {
        lcg_read_callgrind(lines, profile, &proved_whole);
    } else {
        lcg_read_folded(lines, profile);
    }
    if (lines->failed && lines->unterminated && !strstr(lines->error.message, "cut off")) {
        struct error cause = lines->error;
        lcg_reject_line(lines, "the file seems to be cut off: %.900s", cause.message);
    }
    if (profile->failure) {
        lcg_reject_line(lines, "%s", profile->failure);
    }
    *may_be_cut = lines->unterminated && !proved_whole;
    return !lines->failed;
}
