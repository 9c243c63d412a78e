/* The sampler's operations: it runs the timer, counts CPU time, and describes its profile. */
#include "record/sample/sampler.h"

#include <stdlib.h>

#include "model/header.h"
#include "os/system.h"
#include "record/sample/attribution.h"

static const char *claim(struct state *state) {
    return !state->vm.luajit && !lcg_ticker_is_available()
               ? "on this system only LuaJIT can be sampled"
               : lcg_safe_points_claim(state);
}

static const char *obstacle(struct state *state) {
    if (state->safe_points.is_on) {
        return NULL;
    }
    const char *why_not = claim(state);
    if (!why_not) {
        lcg_safe_points_unclaim(state);
    }
    return why_not;
}

/* On Windows, where every sample is of wall time, waiting cannot be told from the rest. */
static bool watches_waits(const struct options *options) {
    return options->clock == CLOCK_ON_WALL && !TICKS_BY_WALL_CLOCK;
}

/* The clock that LuaJIT's own timer should follow, in nanoseconds. */
static uint64_t read_clock(void) {
    return TICKS_BY_WALL_CLOCK ? lcg_clock() : lcg_thread_cpu_time();
}

/* In nanoseconds, and a whole number of microseconds. */
static uint64_t period_of(const struct options *options) {
    return (uint64_t)(options->interval * 1000 + 0.001) * 1000;
}

static uint32_t periods_passed(struct sampler *sampler) {
    /* A forked child's CPU clock starts again. */
    int64_t passed = (int64_t)(read_clock() - sampler->counted_until);
    uint64_t period = period_of(sampler->recorder.options);
    uint64_t periods = (uint64_t)MAX(passed, 0) / period;
    sampler->counted_until += periods * period;
    return (uint32_t)MIN(periods, INT32_MAX);
}

static void note_own_time(struct sampler *sampler, uint64_t began) {
    uint64_t time = lcg_thread_cpu_time() - began;
    sampler->own_time += time;
    sampler->debt += (int64_t)time;
}

/*
 * The sampler's own time is nobody's. Its work follows each tick, so the next tick seldom falls in
 * it and only comes sooner. As many ticks are therefore left out as that work has taken.
 */
static unsigned leave_out_own_time(struct sampler *sampler, unsigned weight) {
    int64_t period = (int64_t)period_of(sampler->recorder.options);
    int64_t left_out = sampler->recorder.state->safe_points.is_serving
                           ? weight
                           : MIN(sampler->debt / period, (int64_t)weight);
    sampler->debt -= left_out * period;
    return (unsigned)(weight - left_out);
}

static void on_tick(void *data, unsigned weight, const void *context) {
    struct sampler *sampler = data;
    struct state *state = sampler->recorder.state;
    weight = weight == 0 || state->safe_points.pauses ? 0 : leave_out_own_time(sampler, weight);
    uint64_t began = weight ? lcg_thread_cpu_time() : 0;
    lcg_safe_point_request(state, weight, context);
    if (weight) {
        note_own_time(sampler, began);
    }
}

static void on_safe_point(void *data, const struct safe_point *point) {
    struct sampler *sampler = data;
    uint64_t began = read_clock();
    if (lcg_safe_points_accept_requests(sampler->recorder.state)) {
        lcg_attribute_ticks(sampler, point);
        note_own_time(sampler, began);
        return;
    }
    struct safe_point weighed = *point;
    weighed.weight = periods_passed(sampler);
    lcg_attribute_ticks(sampler, &weighed);
    sampler->counted_until += read_clock() - began;
}

static void stop_timers(struct sampler *sampler) {
    lcg_wait_watch_stop(sampler->wait_watch);
    if (sampler->ticker && !lcg_ticker_stop(sampler->ticker)) {
        sampler->recorder.store->warnings |= 1 << WARNING_TICKS_TAKEN;
    }
    sampler->wait_watch = NULL;
    sampler->ticker = NULL;
}

static bool start_timers(struct sampler *sampler, struct error *error) {
    struct state *state = sampler->recorder.state;
    uint64_t period = period_of(sampler->recorder.options);
    bool watches =
        watches_waits(sampler->recorder.options) && !sampler->recorder.options->skips_waits;
    if (!lcg_safe_points_accept_requests(state)) {
        return !watches || lcg_fail(error, "with LuaJIT's own timer, waiting cannot be sampled");
    }
    struct wait_listener listener = {lcg_safe_points_look_at_wait, lcg_safe_points_count_wait,
                                     state};
    return (sampler->ticker = lcg_ticker_start(period, on_tick, sampler, error)) &&
           (!watches || (sampler->wait_watch = lcg_wait_watch_start(period, listener, error)));
}

/* Leaves the sampler paused. */
static bool take_timer(struct sampler *sampler, lua_State *L, struct error *error) {
    enum { LONGEST_SLEEP_MILLISECONDS = 10 }; /* A stop waits for LuaJIT's timer thread to wake. */
    struct recorder *recorder = &sampler->recorder;
    const char *why_not = claim(recorder->state);
    if (why_not) {
        return lcg_fail(error, "%s", why_not);
    }
    if (!start_timers(sampler, error)) {
        stop_timers(sampler);
        lcg_safe_points_unclaim(recorder->state);
        return false;
    }
    uint64_t period = period_of(recorder->options);
    unsigned milliseconds = (unsigned)(period / 1000000);
    sampler->has_timer = true;
    sampler->pauses = 1;
    /* Half a period makes up for the time after the last tick. */
    sampler->paused_at = period / 2;
    sampler->counted_until = 0;
    struct safe_point_user user = {
        .serve = on_safe_point,
        .data = sampler,
        .warnings = &recorder->store->warnings,
        .watches_waits = sampler->wait_watch != NULL,
        .will_return = recorder->options->accumulate,
        .timer_milliseconds =
            TICKS_BY_WALL_CLOCK ? MIN(milliseconds, LONGEST_SLEEP_MILLISECONDS) : milliseconds,
    };
    lcg_safe_points_begin(recorder->state, L, user);
    return true;
}

/* Adds the time since the last call to the figures. `cpu_time` is that of the sampled thread. */
static void count_time(struct sampler *sampler, uint64_t cpu_time) {
    struct store *store = sampler->recorder.store;
    uint64_t now = lcg_clock();
    store->own_nanoseconds += atomic_exchange(&sampler->own_time, 0);
    store->figures[FIGURE_CPU_MICROSECONDS] +=
        (cpu_time - MIN(cpu_time, sampler->cpu_began)) / 1000;
    store->figures[FIGURE_REAL_MICROSECONDS] += (now - sampler->real_began) / 1000;
    sampler->cpu_began = cpu_time;
    sampler->real_began = now;
}

/* The timers run on in a pause, which may come in every frame. */
static void pause_ticks(struct recorder *recorder, lua_State *L) {
    struct sampler *sampler = (struct sampler *)recorder;
    struct store *store = recorder->store;
    (void)L;
    if (sampler->pauses++ > 0) {
        return;
    }
    recorder->state->safe_points.pauses++;
    lcg_timeline_pause(&store->timeline);
    recorder->state->jit_watch.log.costs = NULL;
    sampler->paused_at = sampler->ticker ? 0 : read_clock();
    count_time(sampler, lcg_thread_cpu_time());
}

static void resume_ticks(struct sampler *sampler) {
    struct recorder *recorder = &sampler->recorder;
    if (--sampler->pauses > 0) {
        return;
    }
    sampler->real_began = lcg_clock();
    sampler->cpu_began = lcg_thread_cpu_time();
    if (!sampler->ticker) {
        sampler->counted_until += read_clock() - sampler->paused_at;
    }
    recorder->state->jit_watch.log.costs = &recorder->store->jit_causes;
    recorder->state->jit_watch.log.traces = &recorder->store->figures[FIGURE_TRACES];
    lcg_timeline_resume(&recorder->store->timeline);
    recorder->state->safe_points.pauses--;
}

static bool resume(struct recorder *recorder, lua_State *L, struct error *error) {
    struct sampler *sampler = (struct sampler *)recorder;
    if (!lcg_jit_ask(&recorder->state->vm, L, &recorder->store->jit_was_on)) {
        return lcg_fail(error, OUT_OF_MEMORY);
    }
    if (!sampler->has_timer && !take_timer(sampler, L, error)) {
        return false;
    }
    resume_ticks(sampler);
    return true;
}

static void prepare(lua_State *L, const struct options *options, int table) {
    if (options->capture) {
        lcg_capture_push_tables(L, table);
    }
}

static bool start(struct recorder *recorder, lua_State *L, struct error *error) {
    struct sampler *sampler = (struct sampler *)recorder;
    if (recorder->options->capture && !lcg_capture_begin(&sampler->capture, L)) {
        return lcg_fail(error, OUT_OF_MEMORY);
    }
    if (recorder->options->timeline > 0 && !recorder->store->timeline.window) {
        lcg_timeline_begin(&recorder->store->timeline, recorder->options->timeline,
                           period_of(recorder->options));
    }
    recorder->store->log.goes_in_profile |= recorder->options->capture;
    return resume(recorder, L, error);
}

static void release(struct recorder *recorder, lua_State *L) {
    struct sampler *sampler = (struct sampler *)recorder;
    if (!sampler->has_timer) {
        return;
    }
    stop_timers(sampler);
    lcg_safe_points_end(recorder->state, L);
    lcg_safe_points_unclaim(recorder->state);
    sampler->has_timer = false;
}

static void catch_up(struct recorder *recorder, lua_State *L) {
    if (((struct sampler *)recorder)->has_timer) {
        lcg_safe_points_catch_up(recorder->state, L);
    }
}

static void count_time_from_any_thread(struct sampler *sampler) {
    if (sampler->ticker && sampler->pauses == 0) {
        count_time(sampler, lcg_ticker_cpu_time(sampler->ticker));
    }
}

static void take_stock(struct recorder *recorder) {
    if (!recorder->state->safe_points.is_requested) {
        catch_up(recorder, NULL);
    }
    count_time_from_any_thread((struct sampler *)recorder);
}

static void clear(struct store *store, struct recorder *recorder) {
    struct sampler *sampler = (struct sampler *)recorder;
    (void)store;
    for (uint32_t at = 0; sampler && at < sampler->capture.held.count; at++) {
        sampler->capture.held.items[at].record = NONE;
    }
    if (recorder) { /* A flush is blamed only in the file that has it. */
        struct jit_log *log = &recorder->state->jit_watch.log;
        log->last_flush = log->last_outcome = NONE;
    }
}

static void after_fork(struct recorder *recorder) {
    struct sampler *sampler = (struct sampler *)recorder;
    sampler->cpu_began = lcg_thread_cpu_time(); /* That clock has started again. */
    if (sampler->ticker) {
        lcg_ticker_revive(sampler->ticker);
    }
}

static void settle_in_child(struct recorder *recorder) {
    struct sampler *sampler = (struct sampler *)recorder;
    if (sampler->ticker) {
        stop_timers(sampler);
        if (!start_timers(sampler, &(struct error){0})) {
            recorder->store->warnings |= 1 << WARNING_TICKS_MISSED;
        }
    }
}

/* Pausing adds up the CPU time so far, and keeps the formatters' time out of the samples. */
static void flush(struct recorder *recorder, lua_State *L) {
    struct sampler *sampler = (struct sampler *)recorder;
    catch_up(recorder, L);
    if (!L) {
        count_time_from_any_thread(sampler);
        return;
    }
    pause_ticks(recorder, L);
    if (!recorder->state->is_in_formatter) {
        recorder->state->is_in_formatter = true;
        lcg_capture_format(&sampler->capture, recorder->store, L);
        recorder->state->is_in_formatter = false;
    }
    resume_ticks(sampler);
}

static void before_exit(struct recorder *recorder, enum exit_point point) {
    struct sampler *sampler = (struct sampler *)recorder;
    lua_State *L = sampler->has_timer && point != ANYWHERE
                       ? lcg_safe_points_find_thread(recorder->state)
                       : NULL;
    if (L) {
        lcg_safe_points_catch_up(recorder->state, L);
    }
    pause_ticks(recorder, NULL);
    resume_ticks(sampler);
}

static void free_sampler(struct recorder *recorder, lua_State *L) {
    struct sampler *sampler = (struct sampler *)recorder;
    lcg_capture_end(&sampler->capture, L);
    free(sampler->stack.frames.items);
}

/* A thread that shares its core can dodge the kernel's ticks, and a host can block the signal. */
static bool has_missed_ticks(const struct store *store, const struct options *options) {
    enum { ENOUGH_TO_TELL = 50 };
    uint64_t time = store->figures[FIGURE_CPU_MICROSECONDS] * 1000, taken = 0;
    uint64_t due = (time - MIN(time, store->own_nanoseconds)) / period_of(options);
    for (int activity = 0; activity < STATE_WAITING; activity++) {
        taken += store->figures[FIGURE_STATES + activity];
    }
    return due >= ENOUGH_TO_TELL && 4 * taken < 3 * due;
}

static const char *why_empty(const struct store *store, const struct options *options) {
    enum warning_kind kind = has_missed_ticks(store, options) ? WARNING_TICKS_HELD_BACK
                             : TICKS_BY_WALL_CLOCK || watches_waits(options)
                                 ? WARNING_TOO_SHORT
                                 : WARNING_TOO_LITTLE_CPU;
    bool is_idle_period = options->every > 0 && kind != WARNING_TICKS_HELD_BACK;
    return store->figures[FIGURE_STACK_READS] > 0 || is_idle_period ? NULL
                                                                    : lcg_warning_types[kind].text;
}

static void describe(struct profile *profile, const struct state *state, const struct store *store,
                     const struct options *options) {
    lcg_profile_add_event(profile, EVENT_SAMPLES, NULL);
    if (watches_waits(options)) {
        lcg_profile_add_event(profile, EVENT_WAITING, NULL);
    }
    lcg_profile_add_period(profile, period_of(options));
    lcg_profile_add_clock(profile, TICKS_BY_WALL_CLOCK || watches_waits(options) ? BY_WALL_CLOCK
                                                                                 : BY_CPU_CLOCK);
    if (state->vm.luajit) {
        lcg_profile_add_note(profile, NOTE_JIT, store->jit_was_on ? "on" : "off");
    }
    const char *why = why_empty(store, options);
    if (why) {
        lcg_profile_add_warning(profile, why);
    } else if (has_missed_ticks(store, options)) {
        lcg_profile_warn(profile, WARNING_TICKS_MISSED);
    }
}

static unsigned columns(const struct options *options) {
    return watches_waits(options) ? 3 : 1;
}

const struct recorder_ops lcg_sampler_ops = {
    .size = sizeof(struct sampler),
    .columns = columns,
    .start = start,
    .pause = pause_ticks,
    .release = release,
    .resume = resume,
    .flush = flush,
    .catch_up = catch_up,
    .take_stock = take_stock,
    .clear = clear,
    .after_fork = after_fork,
    .settle_in_child = settle_in_child,
    .before_exit = before_exit,
    .free = free_sampler,
    .describe = describe,
    .obstacle = obstacle,
    .prepare = prepare,
    .why_empty = why_empty,
};
