/* Spells the fields of a header and reads them back, whatever the host's locale. */
#include "format/notes.h"

#include "format/numbers.h"

#define KEY_MODE "Mode"
#define KEY_INTERVAL "Interval"
#define KEY_CLOCK "Clock"
#define KEY_WARNING "Warning"

enum { NANOSECONDS_PER_MS = 1000000 };

static const char *const clock_texts[] = {
    [BY_WALL_CLOCK] = "wall time, so waiting counts too",
    [BY_BOTH_CLOCKS] = "CPU time in some parts, and wall time in others",
};

const char *lcg_clock_text(const struct profile *profile) {
    return clock_texts[profile->clock];
}

static struct interval_text spell_period(uint64_t nanoseconds) {
    struct interval_text spelt;
    int length = snprintf(spelt.text, sizeof spelt.text, "%llu.%06u",
                          (unsigned long long)(nanoseconds / NANOSECONDS_PER_MS),
                          (unsigned)(nanoseconds % NANOSECONDS_PER_MS));
    for (; spelt.text[length - 1] == '0'; length--) {
    }
    memcpy(spelt.text + length - (spelt.text[length - 1] == '.'), " ms", sizeof " ms");
    return spelt;
}

/* 0 unless the text is one that spell_period gives. */
static uint64_t read_period(const char *text) {
    uint64_t nanoseconds = 0, place = NANOSECONDS_PER_MS;
    const char *at = text;
    for (; lcg_is_digit(*at); at++) {
        nanoseconds = nanoseconds * 10 + (uint64_t)(*at - '0') * place;
    }
    for (at += *at == '.'; lcg_is_digit(*at); at++) {
        nanoseconds += (uint64_t)(*at - '0') * (place /= 10);
    }
    return lcg_equal(text, spell_period(nanoseconds).text) ? nanoseconds : 0;
}

struct interval_text lcg_interval_text(const struct profile *profile) {
    return profile->periods.count > 1 ? (struct interval_text){"mixed"}
                                      : spell_period(profile->periods.items[0]);
}

static void list_plain_notes(const struct profile *profile, bool of_vm, note_taker *take,
                             void *context) {
    for (uint32_t at = 0; at < profile->notes.count; at++) {
        const char *key = lcg_text(profile, profile->notes.items[at].key);
        if (lcg_equal(key, NOTE_VM) == of_vm) {
            take(context, key, lcg_text(profile, profile->notes.items[at].value));
        }
    }
}

void lcg_list_notes(const struct profile *profile, note_taker *take, void *context) {
    list_plain_notes(profile, true, take, context);
    if (profile->mode != MODE_UNKNOWN) {
        take(context, KEY_MODE, lcg_mode_name(profile->mode));
    }
    for (uint32_t at = 0; at < profile->periods.count; at++) {
        take(context, KEY_INTERVAL, spell_period(profile->periods.items[at]).text);
    }
    if (lcg_clock_text(profile)) {
        take(context, KEY_CLOCK, lcg_clock_text(profile));
    }
    list_plain_notes(profile, false, take, context);
    for (uint32_t at = 0; at < profile->warnings.count; at++) {
        take(context, KEY_WARNING, lcg_warning_text(profile, at));
    }
}

static enum sample_clock read_clock(const char *text) {
    return lcg_equal(text, clock_texts[BY_WALL_CLOCK])    ? BY_WALL_CLOCK
           : lcg_equal(text, clock_texts[BY_BOTH_CLOCKS]) ? BY_BOTH_CLOCKS
                                                          : BY_NO_CLOCK;
}

void lcg_read_note(struct profile *profile, const char *key, const char *value,
                   enum sample_clock *clock) {
    if (lcg_equal(key, KEY_MODE) && lcg_mode_named(value) != MODE_UNKNOWN) {
        lcg_profile_set_mode(profile, profile->mode ? profile->mode : lcg_mode_named(value));
    } else if (lcg_equal(key, KEY_INTERVAL) && read_period(value)) {
        lcg_profile_add_period(profile, read_period(value));
        *clock = *clock ? *clock : BY_CPU_CLOCK;
    } else if (lcg_equal(key, KEY_CLOCK) && read_clock(value)) {
        *clock = read_clock(value);
    } else if (lcg_equal(key, KEY_WARNING)) {
        lcg_profile_add_warning(profile, value);
    } else {
        lcg_profile_add_note(profile, key, value);
    }
}
