#include "record/recording.h"

#include <stdlib.h>

#include "base/text.h"
#include "model/header.h"
#include "os/system.h"
#include "os/ticker.h"
#include "record/naming.h"
#include "record/snapshot.h"
#include "record/tracing.h"

static const struct {
    enum doubt doubt;
    const char *text;
} warnings[] = {
    {DOUBT_HOOK_TAKEN, "another tool replaced the debug hook; what ran after that is missing"},
    {DOUBT_TICKS_TAKEN, "another tool took the profiling signal; what ran after that is missing"},
    {DOUBT_OTHER_THREAD, "the Lua state also ran on other threads; what ran there is missing"},
    {DOUBT_DEADLINE, "the time limit was reached; what ran after that is missing"},
    {DOUBT_NOT_RECORDED,
     "nothing was recorded, as a command or a key was recording in another way"},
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
    if (!recording ||
        !lcg_graph_init(
            &recording->graph,
            !options->stacks ? 0 : options->depth + options->sample /* one for its mark */)) {
        lcg_recording_free(recording);
        lcg_fail(error, OUT_OF_MEMORY);
        return NULL;
    }
    if (options->file && !lcg_destination_open(&recording->destination, options->file,
                                               lcg_ending_length(options->format, options->file),
                                               options->overwrite, error)) {
        lcg_recording_free(recording);
        return NULL;
    }
    recording->workshop = workshop;
    recording->samples.formatters = recording->samples.values = LUA_NOREF;
    recording->samples.keeps_records = options->capture || options->format->needs_samples;
    recording->options = *options;
    recording->options.file = recording->destination.pattern;
    recording->options.portable |= getenv("LUA_CALLGRIND_PORTABLE") != NULL;
    return recording;
}

void lcg_recording_free(struct recording *recording) {
    if (recording) {
        lcg_graph_free(&recording->graph);
        lcg_samples_free(&recording->samples);
        lcg_profile_free(&recording->profile);
        lcg_destination_free(&recording->destination);
        free(recording->path);
        free(recording);
    }
}

bool lcg_recording_fits(const struct recording *recording, const struct options *options,
                        struct error *error) {
    const struct options *own = &recording->options;
    const char *changed = own->sample != options->sample ? "mode"
                          : own->interval_microseconds != options->interval_microseconds
                              ? "interval"
                          : own->counters != options->counters ? "events"
                          : own->format != options->format     ? "format"
                          : own->stacks != options->stacks     ? "stacks"
                                                               : NULL;
    return !changed ||
           lcg_fail(error, "the option '%s' cannot change while recordings accumulate", changed);
}

static int compare_chunks(const void *context, uint32_t a, uint32_t b) {
    struct routine *const *routines = context;
    return COMPARE(routines[a]->chunk, routines[b]->chunk);
}

static bool name_routines(struct recording *recording, bool may_scan) {
    struct workshop *workshop = recording->workshop;
    ARRAY(struct routine *) unnamed = {0};
    bool ok = true;
    for (uint32_t id = MAX(recording->named_nodes, 1); ok && id < recording->graph.nodes.count;
         id++) {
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
    recording->named_nodes = ok ? recording->graph.nodes.count : 0;
    return ok;
}

void lcg_recording_changed(struct recording *recording, bool may_scan) {
    name_routines(recording, may_scan);
    if (recording->has_profile) {
        lcg_profile_free(&recording->profile);
    }
    recording->has_profile = false;
    recording->unwritten = true;
}

static unsigned counters_of(const struct recording *recording) {
    return recording->options.counters | 1 << COUNTER_INSTRUCTIONS;
}

static void describe_tracing(const struct recording *recording, struct profile *profile) {
    static const char *const events[] = {EVENT_INSTRUCTIONS, EVENT_ALLOCATED, EVENT_NATIVE_TIME};
    for (int counter = 0; counter < COUNTER_COUNT; counter++) {
        if (counters_of(recording) & 1 << counter) {
            lcg_profile_add_event(profile, events[counter], NULL);
        }
    }
    lcg_profile_set_mode(profile, MODE_TRACE);
    lcg_profile_add_note(profile, "Counting", recording->stepped ? "stepping" : "portable");
    if (recording->workshop->vm.luajit) {
        lcg_profile_add_note(profile, "JIT",
                             recording->jit_was_on ? "off while tracing, and on before" : "off");
    }
}

/* A thread that shares its core can dodge the kernel's ticks, and a host can block the signal. */
static bool is_thin(const struct recording *recording) {
    enum { ENOUGH_TO_TELL = 50 };
    const uint64_t *figures = recording->samples.figures;
    uint64_t due = figures[FIGURE_CPU_MICROSECONDS] / recording->options.interval_microseconds,
             taken = 0;
    for (int state = 0; state < STATE_COUNT; state++) {
        taken += figures[FIGURE_STATES + state];
    }
    return due >= ENOUGH_TO_TELL && 4 * taken < 3 * due;
}

const char *lcg_recording_why_empty(const struct recording *recording) {
    return recording->samples.figures[FIGURE_STACK_READS] > 0 ? NULL
           : is_thin(recording) ? "there are no samples: the timer's ticks were missed or held back"
           : TICKS_BY_WALL_CLOCK
               ? "there are no samples: the recording was too short"
               : "there are no samples: too little CPU time was used, and waiting does not count";
}

static void describe_sampling(const struct recording *recording, struct profile *profile) {
    lcg_profile_add_event(profile, EVENT_SAMPLES, NULL);
    lcg_profile_set_mode(profile, MODE_SAMPLE);
    lcg_profile_add_period(profile, recording->options.interval_microseconds * UINT64_C(1000));
    lcg_profile_add_clock(profile, TICKS_BY_WALL_CLOCK ? BY_WALL_CLOCK : BY_CPU_CLOCK);
    if (recording->workshop->vm.luajit) {
        lcg_profile_add_note(profile, "JIT", recording->jit_was_on ? "on" : "off");
    }
    const char *why_empty = lcg_recording_why_empty(recording);
    if (why_empty) {
        lcg_profile_add_warning(profile, why_empty);
    } else if (is_thin(recording)) {
        lcg_profile_add_warning(
            profile, "the samples stand for under three quarters of the CPU time, as the "
                     "timer's ticks were missed");
    }
    profile->stacks_by_line = recording->options.lines;
}

static void add_header(const struct recording *recording, struct profile *profile) {
    const struct workshop *workshop = recording->workshop;
    profile->command = lcg_profile_string(profile, workshop->command ? workshop->command : "");
    memcpy(profile->figures, recording->samples.figures, sizeof profile->figures);
    profile->figures[FIGURE_RECORDINGS] = recording->graph.recordings;
    lcg_profile_add_note(profile, NOTE_VM, workshop->vm.name);
    (recording->options.sample ? describe_sampling : describe_tracing)(recording, profile);
    if (workshop->catalog.chunks.root) {
        lcg_profile_add_note(profile, NOTE_ROOT, workshop->catalog.chunks.root);
    }
    if (recording->graph.tree.overflowed) {
        lcg_profile_add_warning(profile,
                                "some stacks were too deep or too many, and end in " NAME_DROPPED);
    }
    for (size_t at = 0; at < COUNT_OF(warnings); at++) {
        if (recording->doubts & warnings[at].doubt) {
            lcg_profile_add_warning(profile, warnings[at].text);
        }
    }
}

const struct profile *lcg_recording_profile(struct recording *recording) {
    struct profile *profile = &recording->profile;
    if (!recording->has_profile || profile->failure) {
        recording->has_profile = true;
        lcg_profile_free(profile);
        lcg_profile_init(profile);
        add_header(recording, profile);
        if (!name_routines(recording, false)) {
            lcg_profile_fail(profile, OUT_OF_MEMORY);
        }
        if (!profile->failure) {
            lcg_snapshot(profile, &recording->graph, &recording->workshop->catalog.chunks,
                         counters_of(recording),
                         recording->options.sample ? &recording->samples : NULL);
        }
    }
    return profile;
}

void lcg_recording_write(struct recording *recording) {
    if (!recording->options.file) {
        return;
    }
    struct export export = {.profile = lcg_recording_profile(recording),
                            .omits_source = recording->options.omits_source};
    char *path = NULL;
    if (export.profile->failure) {
        lcg_fail(&recording->failure, "%s", export.profile->failure);
    } else {
        path =
            lcg_destination_write(&recording->destination, &recording->workshop->file_names,
                                  recording->options.format->write, &export, &recording->failure);
    }
    /* At exit, the recording's own thread may be reading the path. */
    if (path && recording->path && lcg_equal(path, recording->path)) {
        free(path);
    } else {
        free(recording->path);
        recording->path = path;
    }
    recording->unwritten = !recording->path;
    recording->written_at = lcg_clock();
    recording->written_by = lcg_process_id();
}
