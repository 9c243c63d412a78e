/* Matches functions against the patterns of --function, --focus and --ignore. */
#include "report/selection.h"

#include <stdlib.h>

#include "base/text.h"
#include "report/places.h"

/* Only the latest star is ever retried, so no pattern takes exponential time. */
static bool glob_matches(const char *pattern, const char *text) {
    const char *after_star = NULL, *retry = NULL;
    while (*text) {
        if (*pattern == '*') {
            after_star = ++pattern;
            retry = text;
        } else if (*pattern == *text) {
            pattern++;
            text++;
        } else if (after_star) {
            pattern = after_star;
            text = ++retry;
        } else {
            return false;
        }
    }
    return pattern[strspn(pattern, "*")] == '\0';
}

static bool matches(const char *pattern, const char *text) {
    return strchr(pattern, '*') ? glob_matches(pattern, text) : strstr(text, pattern) != NULL;
}

static bool any_matches(struct patterns patterns, const struct profile *profile, uint32_t id) {
    const struct function *function = &profile->functions.items[id];
    const char *name = lcg_text(profile, function->name), *file = lcg_text(profile, function->file);
    for (uint32_t at = 0; at < patterns.count; at++) {
        const char *pattern = patterns.items[at];
        if (matches(pattern, name) || matches(pattern, file) ||
            matches(pattern, lcg_tidy_path(file))) {
            return true;
        }
    }
    return false;
}

static bool is_defined_at(const struct profile *profile, uint32_t id, const char *place) {
    const struct function *function = &profile->functions.items[id];
    const char *file = lcg_tidy_path(lcg_text(profile, function->file));
    char line[16];
    snprintf(line, sizeof line, ":%u", function->line);
    place = lcg_tidy_path(place);
    return lcg_starts_with(place, file) && lcg_equal(place + strlen(file), line);
}

/* A whole name wins, so that asking for `draw` does not also bring `draw_all`. */
static void keep_named(bool *selected, const struct summary *summary, const char *wanted) {
    const struct profile *profile = summary->profile;
    bool some_exactly = false;
    for (int keeping = 0; keeping < 2; keeping++) {
        for (uint32_t at = 0; at < summary->count; at++) {
            uint32_t id = summary->order[at];
            const char *name = lcg_text(profile, profile->functions.items[id].name);
            bool exactly = selected[id] && (lcg_equal(name, wanted) ||
                                            lcg_equal(summary->labels.text[id], wanted) ||
                                            is_defined_at(profile, id, wanted));
            some_exactly |= exactly;
            if (keeping) {
                selected[id] = some_exactly ? exactly : selected[id] && matches(wanted, name);
            }
        }
    }
}

bool *lcg_select_functions(const struct summary *summary, const struct top_options *options) {
    const struct profile *profile = summary->profile;
    bool *selected = lcg_array_new(profile->functions.count, sizeof *selected);
    for (uint32_t at = 0; selected && at < summary->count; at++) {
        uint32_t id = summary->order[at];
        selected[id] = (options->focus.count == 0 || any_matches(options->focus, profile, id)) &&
                       !any_matches(options->ignore, profile, id);
    }
    if (selected && options->function) {
        keep_named(selected, summary, options->function);
    }
    return selected;
}
