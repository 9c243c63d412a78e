/* A profile's header. Each list in it keeps its first entries, and holds no entry twice. */
#include "model/header.h"

#include <stdlib.h>

#include "base/text.h"

/* More would only slow the search for repeats, as when thousands of files are merged. */
enum { MAX_ENTRIES = 256 };

static const char *const mode_names[MODE_COUNT] = {
    [MODE_UNKNOWN] = "unknown", [MODE_TRACE] = "trace", [MODE_SAMPLE] = "sample",
    [MODE_MEMORY] = "memory",   [MODE_HEAP] = "heap",   [MODE_DIFF] = "diff",
};

void lcg_profile_set_mode(struct profile *profile, enum mode mode) {
    profile->mode = mode;
    profile->counts_calls = mode == MODE_TRACE || mode == MODE_UNKNOWN;
}

const char *lcg_mode_name(enum mode mode) {
    return mode_names[mode];
}

enum mode lcg_mode_named(const char *name) {
    enum mode mode = MODE_COUNT - 1;
    for (; mode != MODE_UNKNOWN && !lcg_equal_ignoring_case(name, mode_names[mode]); mode--) {
    }
    return mode;
}

void lcg_profile_add_clock(struct profile *profile, enum sample_clock clock) {
    profile->clock |= clock;
    if (profile->clock == BY_BOTH_CLOCKS) {
        lcg_profile_warn(profile, WARNING_MIXED_CLOCKS);
    }
    for (uint32_t at = 0; profile->clock & BY_WALL_CLOCK && at < profile->event_count; at++) {
        if (lcg_equal(lcg_text(profile, profile->events[at].name), EVENT_SAMPLES)) {
            profile->events[at].description = lcg_profile_string(
                profile, profile->clock == BY_WALL_CLOCK ? "Samples of wall time"
                                                         : "Samples of CPU time and of wall time");
        }
    }
}

void lcg_profile_add_period(struct profile *profile, uint64_t nanoseconds) {
    for (uint32_t at = 0; at < profile->periods.count; at++) {
        if (profile->periods.items[at] == nanoseconds) {
            return;
        }
    }
    if (profile->periods.count > 0) {
        lcg_profile_warn(profile, WARNING_MIXED_PERIODS);
    }
    if (profile->periods.count < MAX_ENTRIES && !ARRAY_PUSH(profile->periods, nanoseconds)) {
        lcg_profile_fail(profile, OUT_OF_MEMORY);
    }
}

void lcg_profile_add_note(struct profile *profile, const char *key, const char *value) {
    if (profile->notes.count == MAX_ENTRIES) {
        return;
    }
    struct note note = {lcg_profile_string(profile, key), lcg_profile_string(profile, value)};
    for (uint32_t at = 0; at < profile->notes.count; at++) {
        if (memcmp(&profile->notes.items[at], &note, sizeof note) == 0) {
            return;
        }
    }
    if (!ARRAY_PUSH(profile->notes, note)) {
        lcg_profile_fail(profile, OUT_OF_MEMORY);
    }
}

void lcg_profile_add_time(struct profile *profile, struct time_span span) {
    struct time_span *own = &profile->recorded;
    own->began = !own->began || (span.began && span.began < own->began) ? span.began : own->began;
    own->ended = MAX(own->ended, span.ended);
}

bool lcg_profile_withdraw(struct profile *profile, enum warning_kind kind) {
    uint32_t count = profile->warnings.count, kept = 0;
    for (uint32_t at = 0; at < count; at++) {
        if (!lcg_equal(lcg_warning_text(profile, at), lcg_warning_types[kind].text)) {
            profile->warnings.items[kept++] = profile->warnings.items[at];
        }
    }
    profile->warnings.count = kept;
    return kept < count;
}

/* A warning of missing work is kept past the limit: there are few, and a gate relies on them. */
void lcg_profile_add_warning(struct profile *profile, const char *text) {
    bool work_is_missing = lcg_warning_means_missing_work(text);
    if (profile->warnings.count >= MAX_ENTRIES && !work_is_missing) {
        return;
    }
    struct warning warning = {lcg_profile_string(profile, text), work_is_missing};
    for (uint32_t at = 0; at < profile->warnings.count; at++) {
        if (profile->warnings.items[at].text == warning.text) {
            return;
        }
    }
    if (!ARRAY_PUSH(profile->warnings, warning)) {
        lcg_profile_fail(profile, OUT_OF_MEMORY);
    }
}

const char *lcg_profile_note(const struct profile *profile, const char *key) {
    for (uint32_t at = 0; at < profile->notes.count && !profile->failure; at++) {
        if (lcg_equal(lcg_text(profile, profile->notes.items[at].key), key)) {
            return lcg_text(profile, profile->notes.items[at].value);
        }
    }
    return NULL;
}

uint64_t lcg_profile_rate(const struct profile *profile) {
    uint64_t rate = 1;
    for (uint32_t at = 0; profile->mode == MODE_MEMORY && at < profile->notes.count; at++) {
        if (lcg_equal(lcg_text(profile, profile->notes.items[at].key), NOTE_RATE)) {
            uint32_t own =
                (uint32_t)strtoul(lcg_text(profile, profile->notes.items[at].value), NULL, 10);
            rate = MAX(rate, own);
        }
    }
    return rate;
}

uint64_t lcg_event_recordings(const struct profile *profile, uint32_t event) {
    return profile->events[event].combination == COMBINE_BY_SUM
               ? MAX(profile->figures[FIGURE_RECORDINGS], 1)
               : 1;
}

const char *lcg_event_unit(const struct profile *profile, uint32_t event) {
    const char *unit = lcg_unit_name(profile->events[event].unit);
    return unit ? unit : lcg_text(profile, profile->events[event].name);
}
