#include "record/profiler.h"

#include <stdlib.h>

#include "base/text.h"
#include "os/system.h"
#include "record/host.h"

/* How often an accumulating file is refreshed. */
enum { REFRESH_NANOSECONDS = 1000000000 };

static void finish_at_exit(void *profiler) {
    lcg_profiler_finish(profiler, NULL);
}

void lcg_profiler_init(struct profiler *profiler, lua_State *L) {
    struct workshop *workshop = &profiler->workshop;
    if (!lcg_vm_study(&workshop->vm)) {
        luaL_error(L, OUT_OF_MEMORY);
    }
    lcg_catalog_init(&workshop->catalog, &workshop->vm, lcg_anchors_new(&workshop->vm, L));
    luaL_ref(L, LUA_REGISTRYINDEX);
    workshop->catalog.chunks.root = lcg_host_root(L);
    workshop->command = lcg_host_command(L);
    lcg_tracer_init(&profiler->tracer, L, &workshop->catalog, &workshop->scan);
    profiler->exit_duty = (struct exit_duty){.perform = finish_at_exit, .data = profiler};
    lcg_at_exit_add(&profiler->exit_duty);
}

static struct recording *find_accumulating(const struct profiler *profiler, const char *file) {
    struct recording *recording = profiler->accumulating;
    for (; recording; recording = recording->next) {
        const char *own = recording->options.file;
        if (own && file ? lcg_equal(own, file) : own == file) {
            break;
        }
    }
    return recording;
}

static bool begin_stretch(struct profiler *profiler, lua_State *L, struct recording *recording,
                          struct error *error) {
    struct tracer *tracer = &profiler->tracer;
    if (!lcg_tracer_start(tracer, L, &recording->graph, &recording->options, profiler->paused,
                          error)) {
        return false;
    }
    recording->jit_was_on |= tracer->jit_wanted;
    recording->stepped = lcg_tracer_steps(tracer);
    profiler->paused = false;
    return true;
}

bool lcg_profiler_start(struct profiler *profiler, lua_State *L, const struct options *options,
                        struct error *error) {
    struct recording *old = options->accumulate ? find_accumulating(profiler, options->file) : NULL;
    struct recording *recording =
        old ? old : lcg_recording_new(&profiler->workshop, options, error);
    if (!recording || (old && !lcg_recording_fits(old, options, error))) {
        return false;
    }
    recording->graph.recordings++;
    if (!begin_stretch(profiler, L, recording, error)) {
        recording->graph.recordings--;
        lcg_recording_free(old ? NULL : recording);
        return false;
    }
    if (options->accumulate && !old) {
        recording->next = profiler->accumulating;
        profiler->accumulating = recording;
    }
    recording->process = lcg_process_id();
    profiler->current = recording;
    return true;
}

void lcg_profiler_pause(struct profiler *profiler, lua_State *L) {
    if (!profiler->paused) {
        profiler->current->doubts |= lcg_tracer_pause(&profiler->tracer, L);
        profiler->paused = true;
    }
}

bool lcg_profiler_resume(struct profiler *profiler, lua_State *L, struct error *error) {
    return !profiler->paused || begin_stretch(profiler, L, profiler->current, error);
}

bool lcg_profiler_announce(struct profiler *profiler, lua_State *thread) {
    return !profiler->tracer.on || lcg_hooks_take(&profiler->tracer.hooks, thread);
}

void lcg_profiler_catch_up(struct profiler *profiler) {
    if (!profiler->paused) {
        profiler->current->doubts |= lcg_tracer_flush(&profiler->tracer);
    }
    lcg_recording_changed(profiler->current, true);
}

static bool check_outcome(struct profiler *profiler, const struct recording *recording,
                          struct error *error) {
    if (recording->written_at && !recording->path) {
        *error = recording->failure;
    } else if (recording->doubts & DOUBT_OUT_OF_MEMORY) {
        lcg_fail(error, "the recording ended early: " OUT_OF_MEMORY);
    } else {
        return true;
    }
    if (!profiler->warned_of_write) {
        profiler->warned_of_write = true;
        lcg_notice("%s", error->message);
    }
    return false;
}

bool lcg_profiler_dump(struct profiler *profiler, struct error *error) {
    lcg_profiler_catch_up(profiler);
    lcg_recording_write(profiler->current);
    return check_outcome(profiler, profiler->current, error);
}

static void forget_last(struct profiler *profiler) {
    if (profiler->last && !profiler->last->options.accumulate) {
        lcg_recording_free(profiler->last);
    }
    profiler->last = NULL;
}

static bool stop(struct profiler *profiler, lua_State *L, bool may_write, struct error *error) {
    struct recording *recording = profiler->current;
    if (profiler->onlooker) {
        profiler->onlooker->before_stop();
    }
    lcg_profiler_pause(profiler, L);
    if (L) {
        lcg_tracer_release_jit(&profiler->tracer, L);
    }
    forget_last(profiler);
    profiler->last = recording;
    profiler->current = NULL;
    profiler->paused = false;
    lcg_recording_changed(recording, L != NULL);
    bool is_recent = recording->options.accumulate && recording->written_at &&
                     lcg_clock() - recording->written_at < REFRESH_NANOSECONDS;
    if (may_write && !is_recent) {
        lcg_recording_write(recording);
    }
    bool ok = check_outcome(profiler, recording, error);
    if (profiler->onlooker) {
        profiler->onlooker->after_stop(recording);
    }
    return ok;
}

bool lcg_profiler_stop(struct profiler *profiler, lua_State *L, struct error *error) {
    return stop(profiler, L, true, error);
}

/* A forked child leaves to its parent what the parent began. */
void lcg_profiler_finish(struct profiler *profiler, lua_State *L) {
    struct error error;
    if (profiler->current) {
        stop(profiler, L, profiler->current->process == lcg_process_id(), &error);
    }
    for (struct recording *each = profiler->accumulating; each; each = each->next) {
        if (each->unwritten && each->process == lcg_process_id()) {
            lcg_recording_write(each);
            check_outcome(profiler, each, &error);
        }
    }
}

void lcg_profiler_close(struct profiler *profiler, lua_State *L) {
    struct workshop *workshop = &profiler->workshop;
    lcg_at_exit_remove(&profiler->exit_duty);
    lcg_profiler_finish(profiler, L);
    forget_last(profiler);
    while (profiler->accumulating) {
        struct recording *recording = profiler->accumulating;
        profiler->accumulating = recording->next;
        lcg_recording_free(recording);
    }
    lcg_tracer_free(&profiler->tracer, L);
    lcg_catalog_free(&workshop->catalog);
    lcg_scan_free(&workshop->scan);
    lcg_vm_free(&workshop->vm);
    free(workshop->command);
}
