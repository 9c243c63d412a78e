/* Makes a profile of a part of another: some frames, a stretch of time, or one label. */
#ifndef LCG_MODEL_PART_H
#define LCG_MODEL_PART_H

#include "base/error.h"
#include "model/profile.h"

/* All zeroes is everything. What is given must all hold. */
struct part {
    struct frame_range frames; /* on the first track alone, since they are its frames */
    bool has_time;
    uint64_t from, to; /* microseconds from the timeline's origin */
    const char *label;
};

/*
 * `made` must be new. Its lines and calls come from the stacks, so a trace's part has no lines and
 * no numbers of calls. Fails, with what the profile has instead, if it lacks that part.
 */
bool lcg_select_part(struct profile *made, const struct profile *whole, const struct part *part,
                     struct error *error);

#endif
