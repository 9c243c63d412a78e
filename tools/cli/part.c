/* --frames, --time and --label, which narrow a profile as it is loaded. */
#include "model/part.h"

#include <stdlib.h>

#include "cli.h"

static const struct flag flags[] = {
    {"frames", 0, "A-B", "only these frames of a timeline, or with one number that frame"},
    {"time", 0, "A-B", "only these seconds of a timeline"},
    {"label", 0, "TEXT", "only the costs that have this label"},
    {0},
};

const struct flag *cli_part_flags(void) {
    return flags;
}

/* Reads "A-B", or "A" for both. False unless they are made of those characters, and in order. */
static bool read_range(const char *text, const char *characters, double range[2]) {
    for (int at = 0; at < 2; at++) {
        char *end;
        range[at] = strtod(text, &end);
        if (end == text || end != text + strspn(text, characters) ||
            (*end && (at || *end != '-'))) {
            return false;
        }
        text = *end ? end + 1 : text;
    }
    return range[0] <= range[1];
}

static struct part part_of(const struct arguments *arguments) {
    const char *frames = cli_value(arguments, "frames"), *time = cli_value(arguments, "time");
    struct part part = {.label = cli_value(arguments, "label"), .has_time = time != NULL};
    double range[2];
    if (frames) {
        if (!read_range(frames, "0123456789", range) || range[0] < 1 || range[1] > UINT32_MAX) {
            cli_misuse(arguments, "--frames must be like 120 or 100-200, counting from 1, not '%s'",
                       frames);
        }
        part.frames = (struct frame_range){(uint32_t)range[0], (uint32_t)range[1]};
    }
    if (time) {
        if (!read_range(time, "0123456789.", range) || range[0] == range[1]) {
            cli_misuse(arguments, "--time must be a range of seconds, like 1.5-2, not '%s'", time);
        }
        part.from = (uint64_t)(MIN(range[0], 1e12) * 1e6 + 0.5);
        part.to = (uint64_t)(MIN(range[1], 1e12) * 1e6 + 0.5);
    }
    return part;
}

void cli_load_part(const struct arguments *arguments, struct profile *profile, bool needs_lines) {
    struct part part = part_of(arguments);
    struct profile whole;
    struct error error;
    if (!part.frames.first && !part.has_time && !part.label) {
        cli_load(profile, arguments->operands[0]);
        return;
    }
    cli_load(&whole, arguments->operands[0]);
    lcg_profile_init(profile);
    if (!lcg_select_part(profile, &whole, &part, &error)) {
        cli_die("%s: %s", arguments->operands[0], error.message);
    }
    if (needs_lines && whole.mode == MODE_TRACE) {
        cli_die("under a label, a trace has functions and stacks, but no lines or numbers of "
                "calls. Use report, or convert it to html, folded, speedscope or pprof");
    }
    lcg_profile_free(&whole);
}
