#include "record/recording.h"

#include <stdlib.h>

#include "format/callgrind.h"
#include "os/system.h"
#include "record/naming.h"
#include "record/snapshot.h"
#include "record/tracing.h"

static const struct {
    enum doubt doubt;
    const char *text;
} warnings[] = {
    {DOUBT_HOOK_TAKEN, "another tool replaced the debug hook; what ran after that is missing"},
    {DOUBT_DEEP_STACK, "the callers of a stack more than 1000 frames deep were dropped"},
    {DOUBT_TAIL_CALLS_FORGOTTEN,
     "more than 65536 coroutines were suspended; tail calls open in some of them were dropped"},
    {DOUBT_NO_PROTOTYPES,
     "this VM's layout is unknown; identical functions on one line are merged"},
    {DOUBT_OUT_OF_MEMORY, "the profiler ran out of memory; what ran after that is missing"},
};

struct recording *lcg_recording_new(struct workshop *workshop, const struct options *options,
                                    struct error *error) {
    struct recording *recording = calloc(1, sizeof *recording);
    if (!recording || !lcg_graph_init(&recording->graph)) {
        lcg_recording_free(recording);
        lcg_fail(error, OUT_OF_MEMORY);
        return NULL;
    }
    recording->workshop = workshop;
    recording->process = lcg_process_id();
    if (options->file && !lcg_destination_open(&recording->destination, options->file, 0,
                                               options->overwrite, error)) {
        lcg_recording_free(recording);
        return NULL;
    }
    recording->has_file = recording->wanted = options->file != NULL;
    return recording;
}

void lcg_recording_free(struct recording *recording) {
    if (recording) {
        lcg_graph_free(&recording->graph);
        if (recording->has_file) {
            lcg_destination_free(&recording->destination);
        }
        free(recording);
    }
}

static int compare_chunks(const void *context, uint32_t a, uint32_t b) {
    struct routine *const *routines = context;
    return COMPARE(routines[a]->chunk, routines[b]->chunk);
}

bool lcg_recording_name(struct recording *recording, bool may_scan) {
    struct workshop *workshop = recording->workshop;
    ARRAY(struct routine *) unnamed = {0};
    bool ok = true;
    for (uint32_t id = 1; ok && id < recording->graph.nodes.count; id++) {
        const struct node *node = recording->graph.nodes.items[id];
        ok = node->context || node->routine->name || ARRAY_PUSH(unnamed, node->routine);
    }
    if (ok && unnamed.count > 0) {
        if (may_scan) {
            lcg_scan_refresh(&workshop->scan, &workshop->vm, workshop->catalog.helper);
        }
        /* In this order each source is read once. */
        uint32_t *order = lcg_sorted_ids(unnamed.count, compare_chunks, unnamed.items);
        ok = order != NULL;
        for (uint32_t at = 0; ok && at < unnamed.count; at++) {
            ok = lcg_settle_name(unnamed.items[order[at]], &workshop->catalog, &workshop->scan);
        }
        free(order);
    }
    lcg_chunks_forget_source(&workshop->catalog.chunks);
    free(unnamed.items);
    return ok;
}

static void add_header(const struct recording *recording, struct profile *profile) {
    const struct workshop *workshop = recording->workshop;
    lcg_profile_add_event(profile, EVENT_INSTRUCTIONS, NULL);
    profile->command = lcg_profile_string(profile, workshop->command ? workshop->command : "");
    profile->figures[FIGURE_RECORDINGS] = recording->graph.recordings;
    lcg_profile_add_note(profile, NOTE_VM, workshop->vm.name);
    lcg_profile_add_note(profile, NOTE_MODE, "trace");
    lcg_profile_add_note(profile, "Counting", recording->stepped ? "stepping" : "portable");
    if (workshop->vm.luajit) {
        lcg_profile_add_note(profile, "JIT",
                             recording->jit_was_on ? "off while tracing, and on before" : "off");
    }
    if (workshop->catalog.chunks.root) {
        lcg_profile_add_note(profile, NOTE_ROOT, workshop->catalog.chunks.root);
    }
    for (size_t at = 0; at < COUNT_OF(warnings); at++) {
        if (recording->doubts & warnings[at].doubt) {
            lcg_profile_add_note(profile, NOTE_WARNING, warnings[at].text);
        }
    }
}

void lcg_recording_profile(struct recording *recording, struct profile *profile) {
    lcg_profile_init(profile);
    add_header(recording, profile);
    if (lcg_recording_name(recording, false)) {
        lcg_snapshot(profile, &recording->graph, &recording->workshop->catalog.chunks);
    } else {
        lcg_profile_fail(profile, OUT_OF_MEMORY);
    }
}

static void write_profile(struct output *out, const void *profile) {
    lcg_write_callgrind(out, profile);
}

char *lcg_recording_write(struct recording *recording, struct error *error) {
    struct profile profile;
    char *path = NULL;
    lcg_recording_profile(recording, &profile);
    if (profile.failure) {
        lcg_fail(error, "%s", profile.failure);
    } else {
        path = lcg_destination_write(&recording->destination, &recording->workshop->file_names,
                                     write_profile, &profile, error);
    }
    lcg_profile_free(&profile);
    return path;
}
