/*
 * What a game needs beyond the life cycle: a limit on time, and profiles of parts. The first
 * three functions act on the recording under way, and do nothing if there is none.
 */
#ifndef LCG_RECORD_FRAMES_H
#define LCG_RECORD_FRAMES_H

#include "record/profiler.h"

/* From its next resume, a trace counts only until this time, by lcg_clock. */
void lcg_frames_set_deadline(struct profiler *profiler, uint64_t deadline);

/* Whether that has cut it short. It must be paused. */
bool lcg_frames_met_deadline(const struct profiler *profiler);

/* What follows counts as one more recording, so that reports give the cost of one frame. */
void lcg_frames_count_one(struct profiler *profiler);

/* What a game shows or saves of a recording. */
struct excerpt {
    enum { EXCERPT_TOTALS, EXCERPT_FRAMES, EXCERPT_TIMELINE } kind; /* the first has no timeline */
    struct frame_range frames;
};

/* As from lcg_hold_profile, for that recording. It fails for frames that are no longer kept. */
const struct profile *lcg_frames_hold_excerpt(struct profiler *profiler,
                                              struct recording *recording, struct excerpt excerpt);

/*
 * The bytes that have been requested of the allocator, from no particular origin. They are counted
 * from the first call with `counts`, until one without. False if they cannot be.
 */
bool lcg_frames_read_allocated(struct profiler *profiler, lua_State *L, bool counts,
                               uint64_t *bytes);

#endif
