/* How one event changed between two profiles: in total, by function and by line. */
#ifndef LCG_MODEL_DIFF_H
#define LCG_MODEL_DIFF_H

#include "model/match.h"

/* Figures come in pairs, indexed by side. Each is to be divided by the diff's `divisor`. */

struct function_change {
    uint32_t ids[SIDES]; /* NONE on the side that lacks it */
    bool guessed;
    uint64_t self[SIDES], inclusive[SIDES], calls[SIDES];
};

struct line_change {
    uint32_t function;     /* in the diff's `functions` */
    uint32_t files[SIDES]; /* NONE on the side that lacks it */
    uint32_t lines[SIDES];
    uint32_t follows; /* for one that is gone: the line of the new source that it stood after */
    uint64_t cost[SIDES], called[SIDES]; /* its own, and under its calls */
};

struct diff {
    struct summary summaries[SIDES];
    struct match match;
    uint64_t recordings[SIDES];

    /* To compare per recording without rounding, both sides are scaled to `divisor` recordings. */
    bool per_recording;
    uint64_t scales[SIDES], divisor;

    bool counts_calls;
    uint64_t total[SIDES];

    /* Changed or not, by falling size of the change in own cost. */
    ARRAY(struct function_change) functions;
    ARRAY(struct line_change) lines;
};

/* Returns NULL, or why it failed. Free the diff either way. The profiles must outlive it. */
const char *lcg_diff(struct diff *diff, const struct profile profiles[SIDES],
                     const uint32_t events[SIDES], bool per_recording);
void lcg_diff_free(struct diff *diff);

static inline uint64_t lcg_change_size(const uint64_t pair[SIDES]) {
    return MAX(pair[OLD], pair[NEW]) - MIN(pair[OLD], pair[NEW]);
}

/* The side to name something by, given its ids or files: the new one if it is there. */
static inline enum side lcg_latest(const uint32_t ids[SIDES]) {
    return ids[NEW] != NONE ? NEW : OLD;
}

/* Whether a figure grew by more than `parts` in `whole`, exactly. Any growth from zero does. */
bool lcg_grew_beyond(const uint64_t pair[SIDES], uint64_t parts, uint64_t whole);

/* Fills an empty profile with the events Old, New, Worse and Better. Check its `failure`. */
void lcg_diff_profile(struct profile *profile, const struct diff *diff);

/* diff_lines.c: fills `lines`, unsorted, once `functions` is there. False if memory runs out. */
bool lcg_diff_lines(struct diff *diff);

#endif
