/* Reads folded stacks into a profile's stacks, and derives its lines and calls from them. */
#include "format/folded.h"
#include "format/numbers.h"
#include "model/header.h"
#include "model/stacks.h"

static bool read_stack(struct lines *lines, struct profile *profile, char *line) {
    static const uint64_t nothing = 0;
    char *end = line + strlen(line);
    for (; end > line && end[-1] != ' ' && end[-1] != '\t'; end--) {
    }
    char *number = end;
    uint64_t count;
    if (end == line) {
        return lcg_reject_line(lines, "a folded stack must end in a space and a count");
    }
    if (!lcg_read_number(lines, &number, &count)) {
        return false;
    }
    for (; end[-1] == ' ' || end[-1] == '\t'; end--) {
    }
    *end = '\0';
    for (uint32_t node = NONE; line;) {
        char *name = line;
        if ((line = strchr(line, ';'))) {
            *line++ = '\0';
        }
        lcg_unescape(name);
        node = lcg_profile_add_stack(profile, node,
                                     lcg_profile_named_function(profile, name, FILE_UNKNOWN, 0), 0,
                                     line ? &nothing : &count);
    }
    return true;
}

bool lcg_read_folded(struct lines *lines, struct profile *profile) {
    lcg_profile_add_event(profile, EVENT_SAMPLES, "The counts of folded stacks");
    lcg_profile_set_mode(profile, MODE_SAMPLE);
    profile->has_stacks = true;
    for (char *line; !profile->failure && (line = lcg_next_line(lines));) {
        if (*line != '#' && !read_stack(lines, profile, line)) {
            return false;
        }
    }
    lcg_derive_graph(profile);
    return !lines->failed;
}
