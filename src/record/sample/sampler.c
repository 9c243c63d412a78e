/* The sampler's operations: it runs the timer, counts CPU time, and describes its profile. */
#include "record/sample/sampler.h"

#include <stdlib.h>

#include "model/header.h"
#include "os/system.h"
#include "record/sample/attribution.h"

/* A process has one ticker, and LuaJIT one profiler. This is the state that the handler serves. */
static _Atomic(struct state *) sampled_state;

static void on_tick(unsigned weight) {
    struct state *state = sampled_state;
    if (state) {
        lcg_safe_point_request(state, weight);
    }
}

/* Returns NULL if the state is now the sampled one, and else why it cannot be. */
static const char *claim(struct state *state) {
    if (!atomic_compare_exchange_strong(&sampled_state, &(struct state *){NULL}, state)) {
        return "another Lua state of this process is being sampled";
    }
    const char *why_not = lcg_safe_points_obstacle(state);
    if (!why_not && lcg_safe_points_take_requests(state) && !lcg_ticker_is_available()) {
        why_not = "on this system only LuaJIT can be sampled";
    }
    sampled_state = why_not ? NULL : state;
    return why_not;
}

static const char *obstacle(struct state *state) {
    if (sampled_state == state) {
        return NULL;
    }
    const char *why_not = claim(state);
    if (!why_not) {
        sampled_state = NULL;
    }
    return why_not;
}

/* The clock that samples follow, in nanoseconds. */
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

static void on_safe_point(void *data, const struct safe_point *point) {
    struct sampler *sampler = data;
    struct safe_point weighed = *point;
    for (int activity = 0; sampler->has_luajit_timer && activity < STATE_COUNT; activity++) {
        weighed.weights[activity] = point->weights[activity] ? periods_passed(sampler) : 0;
    }
    lcg_attribute_ticks(sampler, &weighed);
}

/* Leaves the sampler paused. */
static bool take_timer(struct sampler *sampler, lua_State *L, struct error *error) {
    enum { LONGEST_SLEEP_MILLISECONDS = 10 }; /* A stop waits for LuaJIT's timer thread to wake. */
    struct recorder *recorder = &sampler->recorder;
    const char *why_not = claim(recorder->state);
    if (why_not) {
        return lcg_fail(error, "%s", why_not);
    }
    uint64_t period = period_of(recorder->options);
    unsigned milliseconds = (unsigned)(period / 1000000);
    sampler->has_luajit_timer = !lcg_safe_points_take_requests(recorder->state);
    if (!sampler->has_luajit_timer && !lcg_ticker_start(period, on_tick, error)) {
        sampled_state = NULL;
        return false;
    }
    sampler->has_timer = true;
    sampler->pauses = 1;
    sampler->process = lcg_process_id();
    /* Half a period makes up for the time after the last tick. */
    sampler->paused_at = period / 2;
    sampler->counted_until = 0;
    struct safe_point_user user = {
        .serve = on_safe_point,
        .data = sampler,
        .warnings = &recorder->store->warnings,
        .on_each_line = recorder->options->lines,
        .timer_milliseconds =
            TICKS_BY_WALL_CLOCK ? MIN(milliseconds, LONGEST_SLEEP_MILLISECONDS) : milliseconds,
    };
    lcg_safe_points_begin(recorder->state, L, user);
    return true;
}

/* The timer runs on in a pause, since LuaJIT drops all compiled code at each start. */
static void pause_ticks(struct recorder *recorder, lua_State *L) {
    struct sampler *sampler = (struct sampler *)recorder;
    struct store *store = recorder->store;
    (void)L;
    if (sampler->pauses++ > 0) {
        return;
    }
    uint64_t now = lcg_thread_cpu_time(), *used = &store->figures[FIGURE_CPU_MICROSECONDS];
    recorder->state->safe_points.pauses++;
    sampler->paused_at = sampler->has_luajit_timer ? read_clock() : 0;
    store->lacks_cpu_time |= sampler->process != lcg_process_id();
    *used = store->lacks_cpu_time ? 0 : *used + (now - MIN(now, sampler->cpu_began)) / 1000;
}

static void resume_ticks(struct sampler *sampler) {
    if (--sampler->pauses > 0) {
        return;
    }
    sampler->cpu_began = lcg_thread_cpu_time();
    if (sampler->has_luajit_timer) {
        sampler->counted_until += read_clock() - sampler->paused_at;
    }
    sampler->recorder.state->safe_points.pauses--;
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
    recorder->store->log.goes_in_profile |= recorder->options->capture;
    return resume(recorder, L, error);
}

static void release(struct recorder *recorder, lua_State *L) {
    struct sampler *sampler = (struct sampler *)recorder;
    if (!sampler->has_timer) {
        return;
    }
    bool has_spared_timers = lcg_safe_points_end(recorder->state, L);
    if (!sampler->has_luajit_timer && !lcg_ticker_stop()) {
        recorder->store->warnings |= 1 << WARNING_TICKS_TAKEN;
    } else if (!sampler->has_luajit_timer && !has_spared_timers) {
        lcg_ticker_revive_earlier_timer();
    }
    sampler->has_timer = false;
    sampled_state = NULL;
}

/* Pausing adds up the CPU time so far, and keeps the formatters' time out of the samples. */
static void flush(struct recorder *recorder, lua_State *L) {
    struct sampler *sampler = (struct sampler *)recorder;
    if (!L) {
        return;
    }
    pause_ticks(recorder, L);
    if (!recorder->state->is_in_formatter) {
        recorder->state->is_in_formatter = true;
        lcg_capture_format(&sampler->capture, recorder->store, L);
        recorder->state->is_in_formatter = false;
    }
    if (sampler->has_timer) {
        lcg_safe_points_catch_up(recorder->state, false);
    }
    resume_ticks(sampler);
}

static void before_exit(struct recorder *recorder, enum exit_point point) {
    struct sampler *sampler = (struct sampler *)recorder;
    if (sampler->has_timer) {
        lcg_safe_points_catch_up(recorder->state, point == ANYWHERE);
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
    uint64_t due = store->figures[FIGURE_CPU_MICROSECONDS] / (period_of(options) / 1000), taken = 0;
    for (int activity = 0; activity < STATE_COUNT; activity++) {
        taken += store->figures[FIGURE_STATES + activity];
    }
    return due >= ENOUGH_TO_TELL && 4 * taken < 3 * due;
}

static const char *why_empty(const struct store *store, const struct options *options) {
    enum warning_kind kind = has_missed_ticks(store, options) ? WARNING_TICKS_HELD_BACK
                             : TICKS_BY_WALL_CLOCK            ? WARNING_TOO_SHORT
                                                              : WARNING_TOO_LITTLE_CPU;
    return store->figures[FIGURE_STACK_READS] > 0 ? NULL : lcg_warning_types[kind].text;
}

static void describe(struct profile *profile, const struct state *state, const struct store *store,
                     const struct options *options) {
    lcg_profile_add_event(profile, EVENT_SAMPLES, NULL);
    lcg_profile_add_period(profile, period_of(options));
    lcg_profile_add_clock(profile, TICKS_BY_WALL_CLOCK ? BY_WALL_CLOCK : BY_CPU_CLOCK);
    if (state->vm.luajit) {
        lcg_profile_add_note(profile, "JIT", store->jit_was_on ? "on" : "off");
    }
    const char *why = why_empty(store, options);
    if (why) {
        lcg_profile_add_warning(profile, why);
    } else if (has_missed_ticks(store, options)) {
        lcg_profile_warn(profile, WARNING_TICKS_MISSED);
    }
}

const struct recorder_ops lcg_sampler_ops = {
    .size = sizeof(struct sampler),
    .start = start,
    .pause = pause_ticks,
    .release = release,
    .resume = resume,
    .flush = flush,
    .before_exit = before_exit,
    .free = free_sampler,
    .describe = describe,
    .obstacle = obstacle,
    .prepare = prepare,
    .why_empty = why_empty,
};
