#include "record/profiler.h"

#include <stdlib.h>

#include "base/text.h"
#include "os/system.h"
#include "record/host.h"
#include "record/interrupt.h"
#include "record/library.h"
#include "record/threads.h"

/* How often an accumulating file is refreshed. */
enum { REFRESH_NANOSECONDS = 1000000000 };

static void prepare_for_end(void *data, enum standpoint standpoint);
static void write_at_end(void *data, bool is_last_use);

void lcg_profiler_prepare(struct profiler *profiler, lua_State *L) {
    struct workshop *workshop = &profiler->workshop;
    if (!lcg_vm_study(&workshop->vm)) {
        luaL_error(L, OUT_OF_MEMORY);
    }
    lcg_pin_module(); /* The stand-ins stay, whatever fails. */
    lcg_library_install(&workshop->vm, L);
    lcg_catalog_init(&workshop->catalog, &workshop->vm, lcg_anchors_new(&workshop->vm, L));
    luaL_ref(L, LUA_REGISTRYINDEX);
    workshop->catalog.chunks.root = lcg_host_root(L);
    workshop->command = lcg_host_command(L);
}

void lcg_profiler_register(struct profiler *profiler, lua_State *L) {
    struct tracer *tracer = profiler->sampler.tracer = &profiler->tracer;
    tracer->exit_duty = &profiler->exit_duty;
    profiler->exit_duty =
        (struct exit_duty){prepare_for_end, write_at_end, profiler, .events = &tracer->gate};
    lcg_tracer_init(tracer, L, &profiler->workshop.catalog, &profiler->workshop.scan);
    lcg_at_exit_add(&profiler->exit_duty);
}

const char *lcg_profiler_why_busy(const struct profiler *profiler) {
    return profiler->formatting ? "from a formatter"
           : profiler->changes  ? "from a hook that one of its own functions has set off"
                                : NULL;
}

static void begin_change(struct profiler *profiler) {
    lcg_gate_enter(&profiler->exit_duty);
    profiler->changes++;
}

static void end_change(struct profiler *profiler) {
    profiler->changes--;
    lcg_gate_leave(&profiler->exit_duty);
}

static bool has_file(const struct recording *recording) {
    return recording && recording->options.file;
}

/* To be called whenever a recording has begun or ended. */
static void claim_signals(struct profiler *profiler) {
    struct signal_claim wanted = {has_file(profiler->current) || has_file(profiler->aside), NULL};
    for (const struct recording *each = profiler->accumulating; each; each = each->next) {
        wanted.has_unwritten |= has_file(each) && each->unwritten;
    }
    if (profiler->current || profiler->aside) {
        wanted.wrapper = lcg_interrupt_watch(&profiler->tracer.hooks);
    } else {
        lcg_interrupt_forget(profiler->tracer.main_thread);
    }
    lcg_signals_claim(&profiler->signals, wanted);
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
    recording->stepped = lcg_tracer_steps(tracer) && !lcg_programs_hook(L).mask;
    profiler->paused = false;
    return true;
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
    bool has_tables = !options->capture || lcg_samples_keep_tables(&recording->samples, L) ||
                      lcg_fail(error, OUT_OF_MEMORY);
    if (!has_tables || !begin_stretch(profiler, L, recording, error)) {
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
    int top = lua_gettop(L) - (options->capture ? CAPTURE_SLOTS : 0);
    begin_change(profiler);
    bool ok = start(profiler, L, options, error);
    lua_settop(L, top);
    claim_signals(profiler);
    end_change(profiler);
    return ok;
}

static void free_unless_kept(const struct profiler *profiler, struct recording *recording) {
    if (recording && !recording->options.accumulate && recording != profiler->last &&
        recording != profiler->owned) {
        lcg_recording_free(recording);
    }
}

static void replace(struct profiler *profiler, struct recording **place,
                    struct recording *recording) {
    struct recording *old = *place;
    *place = recording;
    free_unless_kept(profiler, old);
}

void lcg_profiler_own(struct profiler *profiler) {
    begin_change(profiler);
    replace(profiler, &profiler->owned, profiler->current);
    end_change(profiler);
}

void lcg_profiler_pause(struct profiler *profiler, lua_State *L) {
    begin_change(profiler);
    if (!profiler->paused && profiler->current->options.sample) {
        lcg_sampler_pause(&profiler->sampler);
    } else if (!profiler->paused) {
        profiler->current->doubts |= lcg_tracer_pause(&profiler->tracer, L);
    }
    profiler->paused = true;
    end_change(profiler);
}

bool lcg_profiler_resume(struct profiler *profiler, lua_State *L, struct error *error) {
    begin_change(profiler);
    bool ok = !profiler->paused || begin_stretch(profiler, L, profiler->current, error);
    end_change(profiler);
    return ok;
}

void lcg_profiler_set_aside(struct profiler *profiler, lua_State *L) {
    begin_change(profiler);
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
    end_change(profiler);
}

void lcg_profiler_take_up(struct profiler *profiler, lua_State *L) {
    begin_change(profiler);
    struct recording *recording = profiler->current = profiler->aside;
    profiler->aside = NULL;
    profiler->paused = !recording->options.sample;
    if (!L || !begin_stretch(profiler, L, recording, &(struct error){0})) {
        recording->doubts |= L ? DOUBT_OUT_OF_MEMORY : 0;
        profiler->paused = true;
    } else if (profiler->aside_was_paused) {
        lcg_profiler_pause(profiler, L);
    }
    end_change(profiler);
}

bool lcg_profiler_announce(struct profiler *profiler, lua_State *thread) {
    return lcg_hooks_take(&profiler->tracer.hooks, thread);
}

static void format_captures(struct profiler *profiler, lua_State *L) {
    if (L && !profiler->formatting) {
        profiler->formatting = true;
        lcg_samples_format(&profiler->current->samples, L);
        profiler->formatting = false;
    }
}

void lcg_profiler_catch_up(struct profiler *profiler, lua_State *L) {
    begin_change(profiler);
    if (profiler->current->options.sample) {
        if (!profiler->paused) {
            lcg_sampler_pause(&profiler->sampler);
        }
        format_captures(profiler, L);
        lcg_sampler_catch_up(&profiler->sampler, false);
        profiler->current->doubts |= profiler->sampler.doubts;
        if (!profiler->paused) {
            lcg_sampler_resume(&profiler->sampler);
        }
    } else if (!profiler->paused) {
        profiler->current->doubts |= lcg_tracer_flush(&profiler->tracer, L);
    }
    lcg_recording_changed(profiler->current, true);
    end_change(profiler);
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
    begin_change(profiler);
    lcg_profiler_catch_up(profiler, L);
    lcg_recording_write(profiler->current);
    bool ok = check_outcome(profiler, profiler->current, error);
    end_change(profiler);
    return ok;
}

static void tell_of_last_write(const struct profiler *profiler, struct recording *recording) {
    if (profiler->after_last_write && recording == profiler->owned &&
        recording->process == lcg_process_id()) {
        profiler->after_last_write(recording);
    }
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
    lcg_profiler_pause(profiler, L);
    if (recording->options.sample) {
        stop_sampling(profiler, L);
    } else if (L) {
        lcg_tracer_release_jit(&profiler->tracer, L);
    }
    replace(profiler, &profiler->last, recording);
    profiler->current = NULL;
    profiler->paused = false;
    lcg_recording_changed(recording, L != NULL);
    bool is_recent = recording->options.accumulate && recording->written_by == lcg_process_id() &&
                     lcg_clock() - recording->written_at < REFRESH_NANOSECONDS;
    if (may_write && !is_recent) {
        lcg_recording_write(recording);
    }
    bool ok = check_outcome(profiler, recording, error);
    tell_of_last_write(profiler, recording);
    return ok;
}

bool lcg_profiler_stop(struct profiler *profiler, lua_State *L, struct error *error) {
    begin_change(profiler);
    bool ok = stop(profiler, L, true, error);
    claim_signals(profiler);
    end_change(profiler);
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

static void finish(struct profiler *profiler, lua_State *L) {
    while (profiler->current || profiler->aside) {
        if (!profiler->current) {
            lcg_profiler_take_up(profiler, NULL);
        }
        stop(profiler, L, profiler->current->process == lcg_process_id(), &(struct error){0});
    }
    write_accumulating(profiler);
}

/* What only the state's own thread can add to the recording. */
static void prepare_for_end(void *data, enum standpoint standpoint) {
    struct profiler *profiler = data;
    struct workshop *workshop = &profiler->workshop;
    if (!profiler->current) {
        return;
    }
    if (profiler->current->options.sample) {
        lcg_sampler_catch_up(&profiler->sampler, standpoint == ANYWHERE);
        if (!profiler->paused) {
            lcg_sampler_pause(&profiler->sampler);
            lcg_sampler_resume(&profiler->sampler);
        }
    } else if (standpoint != ANYWHERE) {
        lcg_threads_check_hooks(&profiler->tracer);
    }
    if (standpoint == AT_SAFE_POINT) {
        lcg_scan_refresh(&workshop->scan, &workshop->vm, workshop->catalog.helper);
    }
}

static void write_as_it_stands(struct profiler *profiler, struct recording *recording) {
    if (recording) {
        lcg_recording_changed(recording, false);
        write_if_owed(profiler, recording);
        tell_of_last_write(profiler, recording);
    }
}

/* A recording whose thread may yet stop it is written, but goes on. */
static void write_at_end(void *data, bool is_last_use) {
    struct profiler *profiler = data;
    struct recording *current = profiler->current;
    if (is_last_use) {
        finish(profiler, NULL);
        return;
    }
    if (current && current->options.sample) {
        current->doubts |= profiler->sampler.doubts;
    } else if (current && !profiler->paused) {
        current->doubts |= lcg_tracer_flush(&profiler->tracer, NULL);
    }
    write_as_it_stands(profiler, current);
    write_as_it_stands(profiler, profiler->aside);
    write_accumulating(profiler);
}

void lcg_profiler_close(struct profiler *profiler, lua_State *L) {
    struct workshop *workshop = &profiler->workshop;
    if (profiler->exit_duty.added) {
        begin_change(profiler);
        claim_signals(profiler); /* An interpreter has just dropped its handler of SIGINT. */
        finish(profiler, L);
        lcg_interrupt_forget(profiler->tracer.main_thread);
        lcg_signals_claim(&profiler->signals, (struct signal_claim){0});
        end_change(profiler);
        lcg_at_exit_remove(&profiler->exit_duty);
    }
    replace(profiler, &profiler->last, NULL);
    replace(profiler, &profiler->owned, NULL);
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
