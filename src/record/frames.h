/*
 * What a game needs beyond the life cycle: a limit on time, and the samples of single frames. Each
 * function acts on the recording under way, and does nothing if there is none.
 */
#ifndef LCG_RECORD_FRAMES_H
#define LCG_RECORD_FRAMES_H

#include "record/profiler.h"

/* Some of a recording's samples, by their places in its log. */
struct frame_span {
    uint32_t first, end;
};

/* From its next resume, a trace counts only until this time, by lcg_clock. */
void lcg_frames_set_deadline(struct profiler *profiler, uint64_t deadline);

/* Whether that has cut it short. It must be paused. */
bool lcg_frames_met_deadline(const struct profiler *profiler);

/* What follows counts as one more recording, so that reports give the cost of one frame. */
void lcg_frames_count_one(struct profiler *profiler);

/* Ends a frame's samples, and begins the next. False if the log is in use for something else. */
bool lcg_frames_end(struct profiler *profiler, bool keep, struct frame_span *kept);

/* Forgets a frame that was kept. Those after it move down by its length. */
void lcg_frames_drop(struct profiler *profiler, struct frame_span frame);

/* A profile of one kept frame, as from lcg_hold_profile. */
const struct profile *lcg_frames_hold_profile(struct profiler *profiler,
                                              const struct recording *recording,
                                              struct frame_span frame);

/*
 * The bytes that have been requested of the allocator, from no particular origin. They are counted
 * from the first call with `counts`, until one without. False if they cannot be.
 */
bool lcg_frames_read_allocated(struct profiler *profiler, lua_State *L, bool counts,
                               uint64_t *bytes);

#endif
