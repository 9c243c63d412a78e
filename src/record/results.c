/* Hands out profiles and writes them, with exit handlers kept out meanwhile. */
#include "record/results.h"

#include "record/life_cycle.h"

const struct options *lcg_recording_options(const struct recording *recording) {
    return &recording->options;
}

const char *lcg_recording_path(const struct recording *recording) {
    return recording->path;
}

const char *lcg_recording_failure(const struct recording *recording) {
    return recording->failure.message;
}

const struct profile *lcg_hold_profile_in_listener(struct recording *recording) {
    return lcg_recording_hold_profile(recording);
}

void lcg_give_up_file(struct profiler *profiler, struct recording *recording) {
    lcg_gate_enter(&profiler->state.exit_handler);
    recording->options.file = NULL;
    lcg_gate_leave(&profiler->state.exit_handler);
}

bool lcg_recording_was_written(const struct recording *recording) {
    return recording->written_at != 0;
}

const struct profile *lcg_hold_profile(struct profiler *profiler, lua_State *L,
                                       struct recording *recording) {
    lcg_gate_enter(&profiler->state.exit_handler);
    if (L && recording == lcg_profiler_current(profiler)) {
        lcg_profiler_flush(profiler, L);
    } else if (L && recording) {
        lcg_recording_settle(recording, L);
    }
    const struct profile *profile = lcg_recording_hold_profile(recording);
    lcg_gate_leave(&profiler->state.exit_handler);
    return profile;
}

static bool serves(const struct recording *recording, const struct options *asked) {
    const struct options *own = &recording->options;
    return own->mode == asked->mode && !(asked->events & ~own->events) &&
           (own->stacks || !asked->stacks) && (own->timeline > 0 || asked->timeline == 0) &&
           (recording->store.log.goes_in_profile ||
            !(asked->capture || asked->format->needs_samples));
}

const struct profile *lcg_hold_owned_profile(struct profiler *profiler, lua_State *L,
                                             const struct options *asked) {
    if (profiler->owned && serves(profiler->owned, asked)) {
        return lcg_hold_profile(profiler, L, profiler->owned);
    }
    struct recording *empty = lcg_recording_new(&profiler->state, asked, &(struct error){0});
    if (empty) {
        empty->store.warnings = 1 << WARNING_NOT_RECORDED;
    }
    const struct profile *profile = lcg_hold_profile(profiler, NULL, empty);
    lcg_recording_free(empty);
    return profile;
}

char *lcg_write_profile(struct profiler *profiler, const struct export *export, const char *file,
                        const struct export_options *options, struct error *error) {
    const struct format *format = options->format;
    struct destination destination;
    if (!lcg_destination_open(&destination, file, lcg_ending_length(format, file),
                              options->overwrite, error)) {
        return NULL;
    }
    lcg_gate_enter(&profiler->state.exit_handler);
    char *path = lcg_destination_write(&destination, &profiler->state.file_names, format->write,
                                       export, error);
    lcg_gate_leave(&profiler->state.exit_handler);
    lcg_destination_free(&destination);
    return path;
}
