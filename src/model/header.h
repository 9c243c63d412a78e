/* Fills in and asks about what a profile says of itself: its mode, clock, warnings and notes. */
#ifndef LCG_MODEL_HEADER_H
#define LCG_MODEL_HEADER_H

#include "model/profile.h"
#include "model/warnings.h"

/* This also settles whether calls were counted. */
void lcg_profile_set_mode(struct profile *profile, enum mode mode);

/* "trace", "sample", "memory", "heap", "diff", or for another tool's file "unknown". */
const char *lcg_mode_name(enum mode mode);

/* MODE_UNKNOWN if no mode has that name, in any letter case. */
enum mode lcg_mode_named(const char *name);

/* Call it once the events are there. A second clock gives a warning, and rewords the event. */
void lcg_profile_add_clock(struct profile *profile, enum sample_clock clock);

/* The rest of these do nothing if the profile has the same already. */
void lcg_profile_add_period(struct profile *profile, uint64_t nanoseconds);
void lcg_profile_add_note(struct profile *profile, const char *key, const char *value);
void lcg_profile_add_warning(struct profile *profile, const char *text);

static inline void lcg_profile_warn(struct profile *profile, enum warning_kind kind) {
    lcg_profile_add_warning(profile, lcg_warning_types[kind].text);
}

/* The first value under this key, or NULL. */
const char *lcg_profile_note(const struct profile *profile, const char *key);

/* Returns whether the profile had that warning. */
bool lcg_profile_withdraw(struct profile *profile, enum warning_kind kind);

static inline const char *lcg_warning_text(const struct profile *profile, uint32_t at) {
    return lcg_text(profile, profile->warnings.items[at].text);
}

/* Widens the time that the profile was recorded in. */
void lcg_profile_add_time(struct profile *profile, struct time_span span);

/* The bytes between two sampled allocations: after a merge the most, and 1 if all were followed. */
uint64_t lcg_profile_rate(const struct profile *profile);

/* How many recordings the event adds up, which is at least 1. A peak is that of one. */
uint64_t lcg_event_recordings(const struct profile *profile, uint32_t event);

/* What the event counts, in the plural: "instructions", "bytes", or else its own name. */
const char *lcg_event_unit(const struct profile *profile, uint32_t event);

#endif
