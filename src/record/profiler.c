#include "record/profiler.h"

#include <stdlib.h>

#include "base/text.h"
#include "os/system.h"
#include "record/dispatch.h"
#include "record/host.h"

/* How often an accumulating file is refreshed. */
enum { REFRESH_NANOSECONDS = 1000000000 };

static void finish_at_exit(void *data, bool is_elsewhere);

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
    profiler->sampler.tracer = &profiler->tracer;
    profiler->tracer.exit_duty = &profiler->exit_duty;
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
    if (recording->options.sample) {
        if (!lcg_jit_ask(tracer->vm, L, &recording->jit_was_on)) {
            return lcg_fail(error, OUT_OF_MEMORY);
        }
        if (profiler->paused && profiler->sampler.graph) {
            lcg_sampler_resume(&profiler->sampler);
        } else if (!lcg_sampler_start(&profiler->sampler, L, &recording->graph, &recording->samples,
                                      &recording->options, error)) {
            return false;
        }
        profiler->paused = false;
        return true;
    }
    if (!lcg_tracer_start(tracer, L, &recording->graph, &recording->options, profiler->paused,
                          error)) {
        return false;
    }
    recording->jit_was_on |= tracer->jit_wanted;
    recording->stepped = lcg_tracer_steps(tracer);
    profiler->paused = false;
    return true;
}

static int prepare_capture(lua_State *L) {
    lcg_samples_prepare_capture(lua_touserdata(L, 2), L, 1);
    return 0;
}

/* prepare_capture and the table of formatters are on top of the stack. */
static bool take_formatters(struct recording *recording, lua_State *L, struct error *error) {
    lua_pushlightuserdata(L, &recording->samples);
    if (lua_pcall(L, 2, 0, 0) != 0) {
        lua_pop(L, 1);
        return lcg_fail(error, OUT_OF_MEMORY);
    }
    return recording->samples.keeps_records = true;
}

static bool start(struct profiler *profiler, lua_State *L, const struct options *options,
                  struct error *error) {
    struct recording *old = options->accumulate ? find_accumulating(profiler, options->file) : NULL;
    struct recording *recording =
        old ? old : lcg_recording_new(&profiler->workshop, options, error);
    if (!recording || (old && !lcg_recording_fits(old, options, error))) {
        return false;
    }
    recording->graph.recordings++;
    if ((options->capture && !take_formatters(recording, L, error)) ||
        !begin_stretch(profiler, L, recording, error)) {
        recording->graph.recordings--;
        lcg_samples_release(&recording->samples, L);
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

bool lcg_profiler_start(struct profiler *profiler, lua_State *L, const struct options *options,
                        struct error *error) {
    int top = lua_gettop(L);
    if (options->capture) { /* These may raise, so they come before we hold anything. */
        lua_pushcfunction(L, prepare_capture);
        lua_pushliteral(L, "capture");
        lua_rawget(L, options->capture);
    }
    lcg_gate_enter(&profiler->exit_duty);
    bool ok = start(profiler, L, options, error);
    lua_settop(L, top);
    lcg_gate_leave(&profiler->exit_duty);
    return ok;
}

void lcg_profiler_pause(struct profiler *profiler, lua_State *L) {
    lcg_gate_enter(&profiler->exit_duty);
    if (!profiler->paused && profiler->current->options.sample) {
        lcg_sampler_pause(&profiler->sampler);
    } else if (!profiler->paused) {
        profiler->current->doubts |= lcg_tracer_pause(&profiler->tracer, L);
    }
    profiler->paused = true;
    lcg_gate_leave(&profiler->exit_duty);
}

bool lcg_profiler_resume(struct profiler *profiler, lua_State *L, struct error *error) {
    lcg_gate_enter(&profiler->exit_duty);
    bool ok = !profiler->paused || begin_stretch(profiler, L, profiler->current, error);
    lcg_gate_leave(&profiler->exit_duty);
    return ok;
}

void lcg_profiler_set_aside(struct profiler *profiler, lua_State *L) {
    profiler->aside_was_paused = profiler->paused;
    lcg_profiler_pause(profiler, L);
    if (profiler->current->options.sample) {
        profiler->current->doubts |= lcg_sampler_stop(&profiler->sampler, L);
    } else {
        lcg_tracer_release_jit(&profiler->tracer, L);
    }
    profiler->aside = profiler->current;
    profiler->current = NULL;
    profiler->paused = false;
}

void lcg_profiler_take_up(struct profiler *profiler, lua_State *L) {
    struct recording *recording = profiler->current = profiler->aside;
    profiler->aside = NULL;
    profiler->paused = !recording->options.sample;
    if (!L || !begin_stretch(profiler, L, recording, &(struct error){0})) {
        recording->doubts |= L ? DOUBT_OUT_OF_MEMORY : 0;
        profiler->paused = true;
    } else if (profiler->aside_was_paused) {
        lcg_profiler_pause(profiler, L);
    }
}

bool lcg_profiler_announce(struct profiler *profiler, lua_State *thread) {
    bool uses_hooks =
        profiler->tracer.on || (profiler->sampler.graph && !profiler->workshop.vm.luajit);
    return !uses_hooks || lcg_hooks_take(&profiler->tracer.hooks, thread);
}

static void format_captures(struct profiler *profiler, lua_State *L) {
    if (L && !profiler->formatting) {
        profiler->formatting = true;
        lcg_samples_format(&profiler->current->samples, L);
        profiler->formatting = false;
    }
}

void lcg_profiler_catch_up(struct profiler *profiler, lua_State *L) {
    lcg_gate_enter(&profiler->exit_duty);
    if (profiler->current->options.sample) {
        if (!profiler->paused) {
            lcg_sampler_pause(&profiler->sampler);
        }
        format_captures(profiler, L);
        profiler->current->doubts |= profiler->sampler.doubts;
        if (!profiler->paused) {
            lcg_sampler_resume(&profiler->sampler);
        }
    } else if (!profiler->paused) {
        profiler->current->doubts |= lcg_tracer_flush(&profiler->tracer);
    }
    lcg_recording_changed(profiler->current, true);
    lcg_gate_leave(&profiler->exit_duty);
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

bool lcg_profiler_dump(struct profiler *profiler, lua_State *L, struct error *error) {
    lcg_gate_enter(&profiler->exit_duty);
    lcg_profiler_catch_up(profiler, L);
    lcg_recording_write(profiler->current);
    bool ok = check_outcome(profiler, profiler->current, error);
    lcg_gate_leave(&profiler->exit_duty);
    return ok;
}

static void forget_last(struct profiler *profiler) {
    if (profiler->last && !profiler->last->options.accumulate) {
        lcg_recording_free(profiler->last);
    }
    profiler->last = NULL;
}

static void stop_sampling(struct profiler *profiler, lua_State *L) {
    struct recording *recording = profiler->current;
    recording->doubts |= lcg_sampler_stop(&profiler->sampler, L);
    format_captures(profiler, L);
    if (L && !recording->options.accumulate) {
        lcg_samples_release(&recording->samples, L);
    }
    /* Not every format has a place to say so. */
    const char *why_empty = lcg_recording_why_empty(recording);
    if (why_empty && recording->options.file && !recording->options.accumulate &&
        recording->process == lcg_process_id() && !profiler->warned_of_no_samples) {
        profiler->warned_of_no_samples = true;
        lcg_notice("%s", why_empty);
    }
}

static bool stop(struct profiler *profiler, lua_State *L, bool may_write, struct error *error) {
    struct recording *recording = profiler->current;
    if (profiler->onlooker && !profiler->aside) {
        profiler->onlooker->before_stop();
    }
    lcg_profiler_pause(profiler, L);
    if (recording->options.sample) {
        stop_sampling(profiler, L);
    } else if (L) {
        lcg_tracer_release_jit(&profiler->tracer, L);
    }
    forget_last(profiler);
    profiler->last = recording;
    profiler->current = NULL;
    profiler->paused = false;
    lcg_recording_changed(recording, L != NULL);
    bool is_recent = recording->options.accumulate && recording->written_by == lcg_process_id() &&
                     lcg_clock() - recording->written_at < REFRESH_NANOSECONDS;
    if (may_write && !is_recent) {
        lcg_recording_write(recording);
    }
    bool ok = check_outcome(profiler, recording, error);
    if (profiler->onlooker && !profiler->aside) {
        profiler->onlooker->after_stop(recording);
    }
    return ok;
}

bool lcg_profiler_stop(struct profiler *profiler, lua_State *L, struct error *error) {
    lcg_gate_enter(&profiler->exit_duty);
    bool ok = stop(profiler, L, true, error);
    lcg_gate_leave(&profiler->exit_duty);
    return ok;
}

/* A forked child leaves to its parent what the parent began. */
static void write_if_owed(struct profiler *profiler, struct recording *recording) {
    if (recording->unwritten && recording->process == lcg_process_id()) {
        lcg_recording_write(recording);
        check_outcome(profiler, recording, &(struct error){0});
    }
}

static void write_accumulating(struct profiler *profiler) {
    for (struct recording *each = profiler->accumulating; each; each = each->next) {
        write_if_owed(profiler, each);
    }
}

void lcg_profiler_finish(struct profiler *profiler, lua_State *L) {
    while (profiler->current || profiler->aside) {
        if (!profiler->current) {
            lcg_profiler_take_up(profiler, NULL);
        }
        stop(profiler, L, profiler->current->process == lcg_process_id(), &(struct error){0});
    }
    write_accumulating(profiler);
}

/* Another thread's recording is written but not stopped, since that thread may yet stop it. */
static void finish_at_exit(void *data, bool is_elsewhere) {
    struct profiler *profiler = data;
    if (!is_elsewhere) {
        lcg_profiler_finish(profiler, NULL);
        return;
    }
    if (profiler->current && !profiler->current->options.sample && !profiler->paused) {
        lcg_gate_await(&profiler->exit_duty, lcg_dispatch_block_shortcuts);
        profiler->current->doubts |= lcg_tracer_flush(&profiler->tracer);
    }
    if (profiler->current) {
        lcg_recording_changed(profiler->current, false);
        write_if_owed(profiler, profiler->current);
    }
    write_accumulating(profiler);
}

void lcg_profiler_close(struct profiler *profiler, lua_State *L) {
    struct workshop *workshop = &profiler->workshop;
    lcg_at_exit_remove(&profiler->exit_duty);
    lcg_profiler_finish(profiler, L);
    forget_last(profiler);
    lcg_recording_free(profiler->excerpt);
    while (profiler->accumulating) {
        struct recording *recording = profiler->accumulating;
        profiler->accumulating = recording->next;
        lcg_recording_free(recording);
    }
    lcg_tracer_free(&profiler->tracer, L);
    free(profiler->sampler.frames.items);
    lcg_catalog_free(&workshop->catalog);
    lcg_scan_free(&workshop->scan);
    lcg_vm_free(&workshop->vm);
    free(workshop->command);
}
