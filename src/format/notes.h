/*
 * A profile's header as pairs of texts, such as "Interval" and "2 ms". That is how the `desc:`
 * lines of a callgrind file hold it, and how the other formats and the page show it.
 */
#ifndef LCG_FORMAT_NOTES_H
#define LCG_FORMAT_NOTES_H

#include "model/header.h"

typedef void note_taker(void *context, const char *key, const char *value);

void lcg_list_notes(const struct profile *profile, note_taker *take, void *context);

/*
 * Puts a pair in the field that it stands for, or else among the notes. The clock goes to `clock`,
 * for lcg_profile_add_clock, as a file gives it before its events.
 */
void lcg_read_note(struct profile *profile, const char *key, const char *value,
                   enum sample_clock *clock);

struct interval_text {
    char text[32];
};

/* The interval that was asked for, such as "2 ms", or "mixed" after a merge. It must have one. */
struct interval_text lcg_interval_text(const struct profile *profile);

/* What the samples measure, or NULL if that is CPU time, which goes without saying. */
const char *lcg_clock_text(const struct profile *profile);

#endif
