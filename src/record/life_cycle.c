/*
 * Starts, pauses and stops recordings, and decides when they are written and freed. It drives each
 * recorder through recorder.h, and never asks which one that is.
 */
#include "record/life_cycle.h"

#include <stdlib.h>

#include "base/assertion.h"
#include "base/hash.h"
#include "base/text.h"
#include "os/minder.h"
#include "os/system.h"
#include "record/hook/interrupt.h"
#include "record/recorders.h"
#include "record/state/thread_labels.h"
#include "record/store/emptying.h"

/* How often an accumulating file is refreshed. */
enum { REFRESH_NANOSECONDS = 1000000000 };

/* So many new files, each so soon after the last, suggest a recording in every frame. */
enum { STREAK_FILES = 60, STREAK_GAP_NANOSECONDS = 1000000000 };

struct recording *lcg_profiler_current(const struct profiler *profiler) {
    return profiler && profiler->top && !profiler->top->is_suspended ? profiler->top : NULL;
}

struct recording *lcg_profiler_last(const struct profiler *profiler) {
    return profiler ? profiler->last : NULL;
}

struct recording *lcg_profiler_owned(const struct profiler *profiler) {
    return profiler ? profiler->owned : NULL;
}

bool lcg_profiler_is_paused(const struct profiler *profiler) {
    return lcg_profiler_current(profiler) && profiler->top->is_paused;
}

const char *lcg_profiler_why_busy(const struct profiler *profiler) {
    return !profiler                         ? NULL
           : profiler->state.is_in_formatter ? "from a formatter"
           : profiler->changes ? "from a hook that one of its own functions has set off"
                               : NULL;
}

const char *lcg_profiler_obstacle(struct profiler *profiler, enum mode mode) {
    const struct recorder_ops *ops = lcg_recorder_for(mode);
    return ops->obstacle ? ops->obstacle(&profiler->state) : NULL;
}

/* Keeps exit handlers out, and makes the profiler busy for any Lua code that runs meanwhile. */
static void begin_change(struct profiler *profiler) {
    lcg_gate_enter(&profiler->state.exit_handler);
    profiler->changes++;
}

static void end_change(struct profiler *profiler) {
    profiler->changes--;
    lcg_gate_leave(&profiler->state.exit_handler);
}

/* Signals are caught while there is something to write. To be called at each start and stop. */
static void claim_signals(struct profiler *profiler) {
    struct signal_claim wanted = {0};
    for (const struct recording *each = profiler->top; each; each = each->below) {
        wanted.has_unwritten |= each->options.file != NULL;
    }
    for (struct recording *each = profiler->accumulating; each; each = each->next_accumulating) {
        wanted.has_unwritten |= each->options.file && each->is_unwritten;
    }
    if (profiler->top) {
        wanted.wrapper = lcg_interrupt_watch(&profiler->state.hooks);
    } else {
        lcg_interrupt_forget(profiler->state.hooks.main_thread);
    }
    lcg_signals_claim(&profiler->signals, wanted);
}

static struct recording *find_accumulating(const struct profiler *profiler, const char *file) {
    struct recording *recording = profiler->accumulating;
    for (; recording; recording = recording->next_accumulating) {
        const char *own = recording->options.file;
        if (own && file ? lcg_equal(own, file) : own == file) {
            break;
        }
    }
    return recording;
}

static bool may_add_to(const struct recording *recording, const struct options *options,
                       struct error *error) {
    const char *changed = lcg_changed_option(&recording->options, options);
    if (changed) {
        return lcg_fail(error, "the option '%s' cannot change while recordings accumulate",
                        changed);
    }
    return !recording->recorder || lcg_fail(error, "a recording for that file is under way");
}

static void free_recorder(struct recording *recording, lua_State *L) {
    recording->ops->free(recording->recorder, L);
    /* At exit, with no L, a hook on another thread may be waiting at the gate with the struct. */
    if (L || recording->is_suspended) {
        free(recording->recorder);
    }
    recording->recorder = NULL;
}

static bool start_recorder(struct recording *recording, lua_State *L, struct error *error) {
    struct store *store = &recording->store;
    if (!(recording->recorder = calloc(1, recording->ops->size))) {
        return lcg_fail(error, OUT_OF_MEMORY);
    }
    *recording->recorder = (struct recorder){recording->state, store, &recording->options};
    store->recorded.began = store->recorded.began ? store->recorded.began : lcg_time_of_day();
    store->figures[FIGURE_RECORDINGS]++;
    if (!recording->ops->start(recording->recorder, L, error)) {
        store->figures[FIGURE_RECORDINGS]--;
        free_recorder(recording, L);
        return false;
    }
    return true;
}

static bool start(struct profiler *profiler, lua_State *L, const struct options *options,
                  struct error *error) {
    if (options->every > 0 && !lcg_minder_start()) {
        return lcg_fail(error, "the option 'every' needs a thread of its own, " NO_MINDER_REASON);
    }
    struct recording *old = options->accumulate ? find_accumulating(profiler, options->file) : NULL;
    struct recording *recording = old ? old : lcg_recording_new(&profiler->state, options, error);
    if (!recording || (old && !may_add_to(old, options, error))) {
        return false;
    }
    recording->options.capture = options->capture; /* Formatters belong to one start. */
    if (!start_recorder(recording, L, error)) {
        lcg_recording_free(old ? NULL : recording);
        return false;
    }
    if (options->accumulate && !old) {
        recording->next_accumulating = profiler->accumulating;
        profiler->accumulating = recording;
    }
    recording->process = lcg_process_id();
    recording->started_at = lcg_clock();
    profiler->state.has_died = profiler->state.has_had_last_look = false;
    recording->is_paused = recording->is_suspended = false;
    recording->below = profiler->top;
    profiler->top = recording;
    if (options->every > 0) {
        recording->period_ends = recording->started_at + (uint64_t)(options->every * 1e9);
        profiler->state.chore_due = recording->started_at; /* chores.c finds the right time. */
        lcg_minder_start();
    }
    return true;
}

void lcg_profiler_prepare_start(lua_State *L, const struct options *options, int table) {
    const struct recorder_ops *ops = lcg_recorder_for(options->mode);
    if (ops->prepare) {
        ops->prepare(L, options, table);
    }
}

bool lcg_profiler_start(struct profiler *profiler, lua_State *L, const struct options *options,
                        struct error *error) {
    ASSERT(!lcg_profiler_current(profiler));
    begin_change(profiler);
    bool ok = start(profiler, L, options, error);
    claim_signals(profiler);
    end_change(profiler);
    return ok;
}

/* Sets `last` or `owned`, and frees the recording that was there unless something else keeps it. */
static void replace(struct profiler *profiler, struct recording **place,
                    struct recording *recording) {
    struct recording *old = *place;
    *place = recording;
    if (old && !old->recorder && !old->options.accumulate && old != profiler->last &&
        old != profiler->owned) {
        lcg_recording_free(old);
    }
}

void lcg_profiler_own(struct profiler *profiler, last_write_listener *listener, void *data) {
    begin_change(profiler);
    if (listener) {
        profiler->top->listener = listener;
        profiler->top->listener_data = data;
    }
    replace(profiler, &profiler->owned, profiler->top);
    end_change(profiler);
}

static bool is_counting(const struct recording *recording) {
    return !recording->is_paused && !recording->is_suspended;
}

void lcg_profiler_pause(struct profiler *profiler, lua_State *L) {
    struct recording *recording = profiler->top;
    begin_change(profiler);
    if (is_counting(recording)) {
        recording->ops->pause(recording->recorder, L);
        if (recording->ops->rest) {
            recording->ops->rest(recording->recorder, L);
        }
    }
    recording->is_paused = true;
    end_change(profiler);
}

bool lcg_profiler_resume(struct profiler *profiler, lua_State *L, struct error *error) {
    struct recording *recording = profiler->top;
    begin_change(profiler);
    if (recording->is_paused) {
        recording->is_paused = !recording->ops->resume(recording->recorder, L, error);
    }
    end_change(profiler);
    return !recording->is_paused;
}

static void release_recorder(struct recording *recording, lua_State *L) {
    if (is_counting(recording)) {
        recording->ops->pause(recording->recorder, L);
    }
    recording->ops->release(recording->recorder, L);
}

void lcg_profiler_suspend(struct profiler *profiler, lua_State *L) {
    begin_change(profiler);
    release_recorder(profiler->top, L);
    profiler->top->is_suspended = true;
    end_change(profiler);
}

void lcg_profiler_continue(struct profiler *profiler, lua_State *L) {
    struct recording *recording = profiler->top;
    if (!recording || !recording->is_suspended) {
        return;
    }
    begin_change(profiler);
    recording->is_suspended = false;
    bool should_count = !recording->is_paused;
    recording->is_paused = true;
    if (should_count && !lcg_profiler_resume(profiler, L, &(struct error){0})) {
        recording->store.warnings |= 1 << WARNING_OUT_OF_MEMORY;
    }
    end_change(profiler);
}

void lcg_profiler_skip_own_work(struct profiler *profiler, lua_State *L) {
    struct recording *recording = lcg_profiler_current(profiler);
    if (recording && recording->ops->skip_own_work) {
        lcg_gate_enter(&profiler->state.exit_handler);
        recording->ops->skip_own_work(recording->recorder, L);
        lcg_gate_leave(&profiler->state.exit_handler);
    }
}

void lcg_profiler_flush(struct profiler *profiler, lua_State *L) {
    struct recording *recording = profiler->top;
    begin_change(profiler);
    recording->ops->flush(recording->recorder, L);
    lcg_recording_changed(recording, true);
    lcg_recording_settle(recording, L);
    end_change(profiler);
}

/* Programs often ignore what `stop` returns, so the first failure also goes to stderr. */
bool lcg_life_cycle_check(struct profiler *profiler, const struct recording *recording,
                          struct error *error) {
    if (recording->written_at && !recording->path) {
        *error = recording->failure;
    } else if (lcg_store_has_warning(&recording->store, WARNING_OUT_OF_MEMORY)) {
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
    lcg_profiler_flush(profiler, L);
    lcg_recording_write(profiler->top);
    bool ok = lcg_life_cycle_check(profiler, profiler->top, error);
    end_change(profiler);
    return ok;
}

/* A forked child writes nothing of its own accord until it has gathered something. */
static bool is_of_this_process(const struct recording *recording) {
    return recording->process == lcg_process_id() &&
           !(recording->is_inherited && lcg_store_is_empty(&recording->store));
}

static void tell_of_last_write(struct recording *recording) {
    if (recording->listener && recording->options.file && is_of_this_process(recording)) {
        recording->listener(recording->listener_data, recording);
    }
}

/* Not every format has a place for a warning. */
static void warn_if_empty(struct profiler *profiler, const struct recording *recording) {
    const struct options *options = &recording->options;
    const char *why =
        recording->ops->why_empty ? recording->ops->why_empty(&recording->store, options) : NULL;
    if (why && options->file && !options->accumulate && is_of_this_process(recording) &&
        !profiler->warned_of_emptiness) {
        profiler->warned_of_emptiness = true;
        lcg_notice("%s", why);
    }
}

/* A file for every frame fills a folder in minutes, and is seldom what was meant. */
static void warn_of_streak(struct profiler *profiler, const struct recording *recording) {
    struct file_streak *streak = &profiler->streak;
    const char *pattern = recording->options.file;
    if (!pattern || !recording->path || recording->options.accumulate ||
        recording->destination.overwrite) {
        streak->length = 0;
        return;
    }
    uint64_t hash = lcg_hash_bytes(0, pattern, strlen(pattern));
    bool follows = hash == streak->pattern_hash &&
                   recording->written_at - streak->written_at < STREAK_GAP_NANOSECONDS;
    *streak = (struct file_streak){hash, recording->written_at, follows ? streak->length + 1 : 1};
    if (streak->length == STREAK_FILES && !profiler->warned_of_streak) {
        profiler->warned_of_streak = true;
        lcg_notice("%d recordings in quick succession have each written a new file for '%s'. "
                   "Start them with accumulate = true to add them up in one file.",
                   STREAK_FILES, pattern);
    }
}

static bool stop(struct profiler *profiler, lua_State *L, bool is_asked_for, struct error *error) {
    struct recording *recording = profiler->top;
    release_recorder(recording, L);
    recording->is_paused = true; /* The flush may run a formatter, and that may end the process. */
    recording->ops->flush(recording->recorder, L);
    free_recorder(recording, L);
    profiler->top = recording->below;
    replace(profiler, &profiler->last, recording);
    lcg_recording_changed(recording, L != NULL);
    warn_if_empty(profiler, recording);

    bool may_write = is_asked_for || is_of_this_process(recording);
    bool is_recent = recording->options.accumulate && recording->written_by == lcg_process_id() &&
                     lcg_clock() - recording->written_at < REFRESH_NANOSECONDS;
    if (!recording->options.accumulate || (recording->options.file && may_write && !is_recent)) {
        lcg_recording_settle(recording, L);
    }
    if (!recording->options.accumulate && recording->ops->forget) {
        recording->ops->forget(&recording->store, L);
    }
    if (may_write && !is_recent) {
        lcg_recording_write(recording);
    }
    bool ok = lcg_life_cycle_check(profiler, recording, error);
    warn_of_streak(profiler, recording);
    tell_of_last_write(recording);
    if (L) {
        lcg_catalog_sweep(&profiler->state.catalog);
    }
    if (L && !profiler->top) {
        lcg_labels_forget(&profiler->state);
    }
    return ok;
}

bool lcg_profiler_stop(struct profiler *profiler, lua_State *L, struct error *error) {
    begin_change(profiler);
    bool ok = stop(profiler, L, true, error);
    claim_signals(profiler);
    end_change(profiler);
    return ok;
}

static void write_if_owed(struct profiler *profiler, struct recording *recording, lua_State *L) {
    const struct state *state = &profiler->state;
    /* An accumulating one lacks the recordings that were to come. */
    if (state->has_died || state->is_killed || state->exit_status) {
        lcg_recording_changed(recording, false);
    }
    if (recording->is_unwritten && is_of_this_process(recording)) {
        lcg_recording_settle(recording, L);
        lcg_recording_write(recording);
        lcg_life_cycle_check(profiler, recording, &(struct error){0});
    }
}

static void write_accumulating(struct profiler *profiler, lua_State *L) {
    for (struct recording *each = profiler->accumulating; each; each = each->next_accumulating) {
        write_if_owed(profiler, each, L);
    }
}

static void look_at(struct recording *recording, lua_State *L) {
    if (!recording->ops->settle) {
        return;
    }
    if (recording->recorder) {
        recording->ops->flush(recording->recorder, L);
        lcg_recording_changed(recording, false);
    }
    lcg_recording_settle(recording, L);
}

void lcg_life_cycle_take_last_look(struct profiler *profiler, lua_State *L) {
    begin_change(profiler);
    for (struct recording *each = profiler->top; each; each = each->below) {
        look_at(each, L);
    }
    for (struct recording *each = profiler->accumulating; each; each = each->next_accumulating) {
        if (!each->recorder) {
            look_at(each, L);
        }
    }
    profiler->state.has_had_last_look = true;
    end_change(profiler);
}

void lcg_life_cycle_finish(struct profiler *profiler, lua_State *L) {
    begin_change(profiler);
    if (L) {
        claim_signals(profiler); /* An interpreter has just dropped its handler of SIGINT. */
    }
    while (profiler->top) {
        stop(profiler, L, false, &(struct error){0});
    }
    write_accumulating(profiler, L);
    if (L) {
        lcg_interrupt_forget(profiler->state.hooks.main_thread);
        lcg_signals_claim(&profiler->signals, (struct signal_claim){0});
    }
    end_change(profiler);
}

void lcg_life_cycle_write_all(struct profiler *profiler) {
    profiler->state.is_killed = lcg_signals_are_ending();
    for (struct recording *each = profiler->top; each; each = each->below) {
        each->ops->flush(each->recorder, NULL);
        lcg_recording_changed(each, false);
        write_if_owed(profiler, each, NULL);
        tell_of_last_write(each);
    }
    write_accumulating(profiler, NULL);
    profiler->state.is_killed = false; /* The first process of a container lives on. */
}

void lcg_life_cycle_free(struct profiler *profiler) {
    replace(profiler, &profiler->last, NULL);
    replace(profiler, &profiler->owned, NULL);
    while (profiler->accumulating) {
        struct recording *recording = profiler->accumulating;
        profiler->accumulating = recording->next_accumulating;
        lcg_recording_free(recording);
    }
}
