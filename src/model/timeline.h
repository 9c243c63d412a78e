/* When each sample was taken, with the frames, marks and counters between them. */
#ifndef LCG_MODEL_TIMELINE_H
#define LCG_MODEL_TIMELINE_H

#include "base/array.h"

/* A *track* is one Lua state's part. Only the first has frames. */
enum { MAX_TRACKS = 512 };

#define TIMELINE_ADVICE                                                                            \
    "Record it with start{ mode = \"sample\", timeline = true } or run --mode=sample --timeline"

enum entry_kind { ENTRY_TICKS, ENTRY_FRAME, ENTRY_MARK, ENTRY_COUNTER };

/* Times are microseconds since 1970. */
struct entry {
    uint64_t time; /* at which the ticks or the frame ended */
    uint8_t kind;  /* enum entry_kind */
    uint8_t state; /* of ticks: enum vm_state */
    uint16_t track;
    uint32_t subject; /* the ticks' stack, the frame's number, or the text of a mark or counter */
    union {
        struct {
            uint32_t weight, label; /* of ticks; the label is a text, or 0 */
        };
        struct {
            uint32_t length, busy; /* of a frame: all its time, and that which was not paused */
        };
        double value;   /* of a counter */
        char *own_text; /* of a mark that is still being recorded */
    };
};

/* All zeroes is none. */
struct timeline {
    uint64_t origin;             /* the start of the recording, from which users count */
    uint64_t from, to;           /* the part that is kept */
    ARRAY(struct entry) entries; /* by time */
    ARRAY(uint32_t) tracks;      /* their names */
};

static inline bool lcg_has_timeline(const struct timeline *timeline) {
    return timeline->tracks.count > 0;
}

/* For a walk through the entries in order. lcg_track_clock makes one. */
struct track_clock {
    uint64_t from;   /* of the timeline */
    uint64_t period; /* nanoseconds */
    uint64_t reached[MAX_TRACKS];
};

/*
 * When an entry began. Ticks reach back by their weight, but not into the ticks or the frame before
 * them. To be called once for each entry.
 */
uint64_t lcg_entry_start(struct track_clock *clock, const struct entry *entry);

/* How many of the ticks, which began at `start`, fell at or before `time`. */
uint32_t lcg_ticks_until(const struct entry *ticks, uint64_t start, uint64_t time);

/* The entry of the frame with that number, or NULL. */
const struct entry *lcg_find_frame(const struct timeline *timeline, uint32_t number);

/* The numbers of the first frame and the last, or zeroes. */
struct frame_range {
    uint32_t first, last;
};

struct frame_range lcg_frames_of(const struct timeline *timeline);

void lcg_timeline_free(struct timeline *timeline);

#endif
