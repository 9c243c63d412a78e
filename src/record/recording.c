/* Names a recording's functions, makes its profile when that is needed, and writes it. */
#include "record/recording.h"

#include <stdlib.h>

#include "base/text.h"
#include "model/header.h"
#include "model/merge.h"
#include "os/system.h"
#include "record/recorders.h"
#include "record/state/naming.h"
#include "record/store/emptying.h"
#include "record/store/snapshot.h"
#include "report/formats.h"

static const struct format *format_of_file(const struct options *options) {
    return options->is_part ? lcg_format_of_path(NULL) : options->format;
}

struct recording *lcg_recording_new(struct state *state, const struct options *options,
                                    struct error *error) {
    const struct recorder_ops *ops = lcg_recorder_for(options->mode);
    struct recording *recording = calloc(1, sizeof *recording);
    if (!recording || !lcg_store_init(&recording->store, ops->columns(options),
                                      options->stacks ? options->depth : 0)) {
        lcg_recording_free(recording);
        lcg_fail(error, OUT_OF_MEMORY);
        return NULL;
    }
    if (options->file &&
        !lcg_destination_open(&recording->destination, options->file,
                              lcg_ending_length(format_of_file(options), options->file),
                              options->overwrite, error)) {
        lcg_recording_free(recording);
        return NULL;
    }
    recording->started_at = lcg_clock();
    recording->state = state;
    recording->ops = ops;
    recording->options = *options;
    recording->options.file = recording->destination.pattern;
    recording->store.keeps_lines = options->lines;
    recording->store.log.goes_in_profile = options->capture || options->format->needs_samples;
    return recording;
}

void lcg_guests_free(struct guests *guests) {
    for (uint32_t at = 0; at < guests->all.count; at++) {
        lcg_shared_profile_release(guests->all.items[at]);
    }
    free((void *)guests->all.items);
}

void lcg_recording_free(struct recording *recording) {
    if (recording) {
        if (recording->ops && recording->ops->forget) {
            recording->ops->forget(&recording->store, NULL);
        }
        lcg_store_free(&recording->store);
        lcg_guests_free(&recording->guests);
        lcg_shared_profile_release(recording->profile);
        lcg_destination_free(&recording->destination);
        free(recording->path);
        free(recording);
    }
}

/*
 * A scan of a large program would be felt in a frame. So it is made again only if modules have
 * changed, if the recording has taken far longer, or ever more seldom for functions that it lacks.
 */
static bool needs_scan(struct recording *recording) {
    enum { PATIENCE = 100, FREE_TRIES = 4 };
    struct state *state = recording->state;
    const struct graph *graph = &recording->store.graph;
    enum scan_use of_new = SCAN_ADDS_NOTHING;
    for (uint32_t id = MAX(recording->named_nodes, 1); id < graph->nodes.count; id++) {
        const struct routine *routine = graph->nodes.items[id]->routine;
        enum scan_use use = lcg_scan_use(routine, &state->scan);
        recording->uses_scan |= use != SCAN_ADDS_NOTHING;
        of_new = routine->met_in == state->catalog.scans ? MAX(of_new, use) : of_new;
    }
    if (!recording->uses_scan) {
        return false;
    }
    if (lcg_scan_is_outdated(&state->scan, state->catalog.helper) ||
        (of_new != SCAN_ADDS_NOTHING && lcg_scan_is_cheap(&state->scan)) ||
        lcg_clock() - recording->started_at > PATIENCE * state->scan.nanoseconds) {
        return true;
    }
    uint32_t wanted = state->scans_wanted += of_new == SCAN_MAY_NAME;
    return of_new == SCAN_MAY_NAME && (wanted <= FREE_TRIES || (wanted & (wanted - 1)) == 0);
}

/* Without a new scan only new nodes are looked at, so a stop in every frame stays cheap. */
static bool name_routines(struct recording *recording) {
    struct state *state = recording->state;
    const struct graph *graph = &recording->store.graph;
    uint32_t id = recording->named_in == state->catalog.scans ? MAX(recording->named_nodes, 1) : 1;
    for (; id < graph->nodes.count &&
           lcg_settle_name(graph->nodes.items[id]->routine, &state->catalog, &state->scan);
         id++) {
    }
    recording->named_nodes = id;
    recording->named_in = state->catalog.scans;
    return id == graph->nodes.count;
}

void lcg_recording_changed(struct recording *recording, bool may_scan) {
    if (may_scan && needs_scan(recording)) {
        lcg_state_scan(recording->state);
        recording->started_at = lcg_clock();
    }
    name_routines(recording);
    recording->store.warnings &=
        ~(1U << WARNING_KILLED); /* A container's first process lives on. */
    if (recording->state->has_died) {
        recording->store.warnings |= 1 << WARNING_SCRIPT_DIED;
    } else if (recording->state->is_killed) {
        recording->store.warnings |= 1 << WARNING_KILLED;
    }
    lcg_shared_profile_release(recording->profile);
    recording->profile = NULL;
    recording->store.recorded.ended = lcg_time_of_day();
    recording->is_unwritten = true;
}

void lcg_recording_settle(struct recording *recording, lua_State *L) {
    if (recording->ops->settle && !recording->profile) {
        recording->ops->settle(&recording->store, recording->state, L);
    }
}

/* The figures of time stay the leader's, as those of its frames. */
static void add_guests(struct profile *profile, const struct guests *guests) {
    uint64_t own[FIGURE_STATES];
    memcpy(own, profile->figures, sizeof own);
    for (uint32_t at = 0; at < guests->all.count; at++) {
        const struct profile *guest = guests->all.items[at];
        if (profile->timeline.tracks.count == MAX_TRACKS) {
            lcg_profile_warn(profile, WARNING_WORKERS_DROPPED);
        } else if (guest->failure) {
            lcg_profile_fail(profile, OUT_OF_MEMORY);
        } else {
            lcg_merge_unchecked(profile, guest);
        }
    }
    memcpy(profile->figures, own, sizeof own);
}

static void fill_profile(struct profile *profile, struct recording *recording,
                         struct entry_span entries) {
    const struct state *state = recording->state;
    lcg_profile_set_mode(profile, recording->options.mode);
    profile->command = lcg_profile_string(profile, state->command ? state->command : "");
    lcg_profile_add_note(profile, NOTE_VM, state->vm.name);
    recording->ops->describe(profile, state, &recording->store, &recording->options);
    if (state->catalog.chunks.root) {
        lcg_profile_add_note(profile, NOTE_ROOT, state->catalog.chunks.root);
    }
    if (state->exit_status) {
        char status[16];
        snprintf(status, sizeof status, "%d", state->exit_status);
        lcg_profile_add_note(profile, NOTE_EXIT_STATUS, status);
    }
    recording->named_in = NONE; /* A reload or another closure may have outdated an earlier name. */
    if (!name_routines(recording)) {
        lcg_profile_fail(profile, OUT_OF_MEMORY);
    }
    if (!profile->failure) {
        lcg_snapshot(profile, &recording->store, state, entries);
    }
    if (!profile->failure && entries.end == NONE) {
        add_guests(profile, &recording->guests);
    }
}

const struct profile *lcg_recording_make_profile(struct recording *recording,
                                                 struct entry_span entries) {
    struct profile *profile = recording ? lcg_shared_profile_new() : NULL;
    if (profile) {
        fill_profile(profile, recording, entries);
    }
    return profile ? profile : &lcg_no_profile;
}

const struct profile *lcg_recording_hold_profile(struct recording *recording) {
    if (recording && recording->profile) {
        return lcg_shared_profile_hold(recording->profile);
    }
    const struct profile *profile = lcg_recording_make_profile(recording, ALL_ENTRIES);
    if (recording && !profile->failure) { /* A failed one is made again next time. */
        recording->profile = lcg_shared_profile_hold(profile);
    }
    return profile;
}

void lcg_recording_empty(struct recording *recording) {
    lcg_store_empty(&recording->store, recording->recorder && recording->ops->points_into_store);
    if (recording->ops->clear) {
        recording->ops->clear(&recording->store, recording->recorder);
    }
    recording->store.figures[FIGURE_RECORDINGS] = recording->recorder != NULL;
    lcg_shared_profile_release(recording->profile);
    recording->profile = NULL;
    recording->named_nodes = 0;
    recording->is_unwritten = false;
}

void lcg_recording_write(struct recording *recording) {
    if (!recording->options.file) {
        return;
    }
    struct export export = {.profile = lcg_recording_hold_profile(recording),
                            .omits_source = recording->options.omits_source};
    char *path = NULL;
    if (export.profile->failure) {
        lcg_fail(&recording->failure, "%s", export.profile->failure);
    } else {
        path = lcg_destination_write(&recording->destination, &recording->state->file_names,
                                     format_of_file(&recording->options)->write, &export,
                                     &recording->failure);
    }
    lcg_shared_profile_release(export.profile);
    /* At exit, the recording's own thread may be reading the path. */
    if (path && recording->path && lcg_equal(path, recording->path)) {
        free(path);
    } else {
        free(recording->path);
        recording->path = path;
    }
    recording->is_unwritten = !recording->path;
    recording->written_at = lcg_clock();
    recording->written_by = lcg_process_id();
}
