/* A game's deadline, its count of bytes, and the parts that it takes of a recording. */
#include "record/frames.h"

#include "model/part.h"
#include "record/life_cycle.h"

void lcg_frames_set_deadline(struct profiler *profiler, uint64_t deadline) {
    if (lcg_profiler_current(profiler)) {
        profiler->top->options.deadline = deadline;
    }
}

bool lcg_frames_met_deadline(const struct profiler *profiler) {
    return lcg_profiler_current(profiler) &&
           lcg_store_has_warning(&profiler->top->store, WARNING_DEADLINE);
}

void lcg_frames_count_one(struct profiler *profiler) {
    if (lcg_profiler_current(profiler)) {
        profiler->top->store.figures[FIGURE_RECORDINGS]++;
    }
}

bool lcg_frames_read_allocated(struct profiler *profiler, lua_State *L, bool counts,
                               uint64_t *bytes) {
    struct allocations **allocations = &profiler->state.frame_allocations;
    if (!counts) {
        lcg_state_unwrap_allocator(allocations, L);
    } else if (lcg_state_wrap_allocator(allocations, L)) {
        *bytes = lcg_bytes_allocated(*allocations);
        return true;
    }
    return false;
}

/* Takes over the hold on `whole`. */
static const struct profile *narrow(const struct profile *whole, const struct part *part) {
    struct profile *made = whole->failure ? NULL : lcg_shared_profile_new();
    if (made && !lcg_select_part(made, whole, part, &(struct error){0})) {
        lcg_profile_fail(made, "the timeline no longer has that part");
    }
    lcg_shared_profile_release(whole);
    return made ? made : &lcg_no_profile;
}

const struct profile *lcg_frames_hold_excerpt(struct profiler *profiler,
                                              struct recording *recording, struct excerpt excerpt) {
    lcg_gate_enter(&profiler->state.exit_handler);
    const struct profile *whole = lcg_recording_make_profile(
        recording, excerpt.kind == EXCERPT_TOTALS ? NO_ENTRIES
                   : excerpt.kind == EXCERPT_FRAMES
                       ? lcg_span_of_frames(&recording->store.timeline, excerpt.frames)
                       : ALL_ENTRIES);
    lcg_gate_leave(&profiler->state.exit_handler);
    struct part part = {excerpt.frames, .has_time = excerpt.kind == EXCERPT_TIMELINE,
                        .to = UINT64_MAX};
    return excerpt.kind == EXCERPT_TOTALS ? whole : narrow(whole, &part);
}
