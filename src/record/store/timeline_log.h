/* The timeline of a recording, as a ring from which the oldest entries fall. */
#ifndef LCG_RECORD_STORE_TIMELINE_LOG_H
#define LCG_RECORD_STORE_TIMELINE_LOG_H

#include "model/timeline.h"

enum { MAX_ENTRIES = 1 << 20, MAX_MARK_BYTES = 16 << 20 };

/* All zeroes keeps nothing. In ticks the subject is a branch, and in a counter a store's text. */
struct timeline_log {
    uint64_t window; /* microseconds to keep */
    uint64_t period; /* nanoseconds */
    uint64_t began;  /* by lcg_clock; the other times are as in struct timeline */
    uint64_t origin, from, to;

    struct entry *ring;
    uint32_t capacity, first, count; /* `capacity` is a power of two */
    uint32_t served_together;        /* the ticks before the latest that had the same safe point */
    uint32_t before_frame;           /* so many of the oldest are known to be no frames */
    size_t mark_bytes;
    bool was_full;

    uint32_t frames;
    uint64_t frame_start;
    uint64_t busy, busy_since; /* in this frame; the second is 0 in a pause */
};

void lcg_timeline_begin(struct timeline_log *log, double seconds, uint64_t period);
void lcg_timeline_end(struct timeline_log *log);

/* Drops every entry. The times and the numbers of frames go on. */
void lcg_timeline_empty(struct timeline_log *log);

/* From the oldest. */
static inline struct entry *lcg_logged_entry(const struct timeline_log *log, uint32_t at) {
    return &log->ring[(log->first + at) & (log->capacity - 1)];
}

/* The rest do nothing unless it has begun. */

void lcg_timeline_pause(struct timeline_log *log);
void lcg_timeline_resume(struct timeline_log *log);

/* These give the entry its time, and return false when memory runs out. */
bool lcg_log_entry(struct timeline_log *log, struct entry entry);
bool lcg_log_frame(struct timeline_log *log);
bool lcg_log_mark(struct timeline_log *log, const char *text, size_t length);

/* Some of the entries, by their places. */
struct entry_span {
    uint32_t first, end;
};

#define ALL_ENTRIES ((struct entry_span){0, NONE})
#define NO_ENTRIES ((struct entry_span){0, 0})

/* From the end of the frame before those. It searches from the latest. */
struct entry_span lcg_span_of_frames(const struct timeline_log *log, struct frame_range frames);

#endif
