/* The frames of a game, as spans of the store's log of samples. */
#include "record/frames.h"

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

static struct sample_log *log_of_frames(const struct profiler *profiler) {
    struct recording *recording = lcg_profiler_current(profiler);
    return recording && !recording->store.log.goes_in_profile ? &recording->store.log : NULL;
}

bool lcg_frames_end(struct profiler *profiler, bool keep, struct frame_span *kept) {
    struct sample_log *log = log_of_frames(profiler);
    if (log) {
        log->is_by_frame = true;
        log->records.count = keep ? log->records.count : log->frame_start;
        *kept = (struct frame_span){log->frame_start, log->records.count};
        log->frame_start = kept->end;
    }
    return log != NULL;
}

void lcg_frames_drop(struct profiler *profiler, struct frame_span frame) {
    struct sample_log *log = log_of_frames(profiler);
    if (log && frame.first < frame.end && frame.end <= log->frame_start) {
        memmove(log->records.items + frame.first, log->records.items + frame.end,
                (size_t)(log->records.count - frame.end) * sizeof *log->records.items);
        log->records.count -= frame.end - frame.first;
        log->frame_start -= frame.end - frame.first;
    }
}

const struct profile *lcg_frames_hold_profile(struct profiler *profiler,
                                              const struct recording *recording,
                                              struct frame_span frame) {
    struct state *state = &profiler->state;
    struct options options = recording->options;
    options.file = NULL;
    lcg_gate_enter(&state->exit_handler);
    struct recording *part = lcg_recording_new(state, &options, &(struct error){0});
    bool ok = part && lcg_store_replay(&part->store, &recording->store, frame.first, frame.end,
                                       &state->catalog);
    if (ok) {
        part->store.figures[FIGURE_RECORDINGS] = 1;
        part->store.jit_was_on = recording->store.jit_was_on;
        lcg_recording_changed(part, true);
    }
    const struct profile *profile = lcg_recording_hold_profile(ok ? part : NULL);
    lcg_recording_free(part);
    lcg_gate_leave(&state->exit_handler);
    return profile;
}
