/*
 * Samples through LuaJIT's profiler API, which can stop compiled code. LuaJIT's own timer counts
 * the whole process and signals any thread, so where we have a ticker, that drives its handler.
 */
#include "os/static_data.h"
#include "os/system.h"
#include "os/ticker.h"
#include "record/sampling.h"

/* LuaJIT keeps its profiler's VM, callback and data in this order, and forgets the VM at a stop. */
static const volatile uintptr_t *its_callback;
static signal_handler *volatile its_handler;
static bool is_driven;

/* A timer thread oversleeps, so the clock gives its ticks their weight. */
static struct {
    uint64_t interval;
    uint64_t counted_until; /* by a clock that stands still during a pause */
} wall;

static int wall_intervals_passed(const struct sampler *sampler) {
    uint64_t now = lcg_ticks_ignored ? wall.counted_until : lcg_clock() - sampler->wall_skipped;
    uint64_t intervals = (now - wall.counted_until) / wall.interval;
    wall.counted_until += intervals * wall.interval;
    return (int)MIN(intervals, INT32_MAX);
}

static void on_samples(void *data, lua_State *L, int weight, int state) {
    struct sampler *sampler = data;
    weight = TICKS_BY_WALL_CLOCK ? wall_intervals_passed(sampler) : weight;
    struct moment moment = {.weight = (uint32_t)weight,
                            .state = state == 'N' ? STATE_COMPILED : STATE_INTERPRETER};
    if (!sampler->graph || weight <= 0 || (!is_driven && lcg_ticks_ignored)) {
        return;
    }
    if (state == 'N' && !sampler->lines) {
        moment.line = -1;
    } else if (state == 'C') { /* It has returned, or it has just called the running function. */
        enum whence whence = lcg_luajit_whence(&sampler->tracer->vm->layout, L, &moment.line);
        moment.state = STATE_C;
        moment.skips_top = whence == WHENCE_C_CALLER;
        moment.last_name = moment.skips_top ? NULL : NAME_SOME_C;
    } else if (state == 'G' || state == 'J') {
        moment.state = state == 'G' ? STATE_COLLECTOR : STATE_COMPILER;
        moment.last_name = state == 'G' ? NAME_COLLECTOR : NAME_COMPILER;
    }
    lcg_take_sample(sampler, L, moment);
}

/* lua_close stops LuaJIT's profiler before we hear of it, and its handler would then crash. */
static bool is_still_ours(void) {
    return !its_callback || (its_callback[-1] && its_callback[0] == (uintptr_t)on_samples);
}

static void tick(unsigned weight) {
    for (; its_handler && !lcg_ticks_ignored && is_still_ours() && weight > 0; weight--) {
        its_handler(0);
    }
}

struct request {
    const struct vm *vm;
    lua_State *L;
    struct sampler *sampler;
    uint64_t milliseconds;
};

static void start_profiler(void *data) {
    const struct request *request = data;
    char mode[32]; /* Compiled code looks for a tick on every line, or more cheaply in every
                      function. */
    snprintf(mode, sizeof mode, "%ci%u", request->sampler->lines ? 'l' : 'f',
             (unsigned)MAX(request->milliseconds, 1));
    request->vm->optional.start_profiler(request->L, mode, on_samples, request->sampler);
}

static void stop_profiler(void *data) {
    const struct request *request = data;
    request->vm->optional.stop_profiler(request->L);
}

enum { NEVER = 1000000 };

/* A stop waits for the timer thread to wake. */
enum { LONGEST_SLEEP_MILLISECONDS = 10 };

/* A start on a second VM does nothing while a first is profiled, which tells us if one is. */
static const char *obstacle(const struct vm *vm) {
    static struct sampler nobody;
    if (!vm->optional.start_profiler || !vm->optional.stop_profiler) {
        return "this LuaJIT was built without its profiler";
    }
    if (!lcg_ticker_is_available()) {
        return NULL;
    }
    struct request request = {vm, luaL_newstate(), &nobody, NEVER};
    if (!request.L) {
        return OUT_OF_MEMORY;
    }
    signal_handler *handler = NULL;
    if (!its_callback || !its_callback[-1]) {
        handler = lcg_ticker_shield(start_profiler, &request);
    }
    if (handler && !its_callback) {
        its_callback =
            lcg_find_static_pair((uintptr_t)handler, (uintptr_t)on_samples, (uintptr_t)&nobody);
    }
    lcg_ticker_shield(stop_profiler, &request);
    lua_close(request.L);
    return handler ? NULL : "LuaJIT's profiler is in use by another sampler";
}

static bool start(struct sampler *sampler, lua_State *L, uint64_t interval, struct error *error) {
    struct request request = {sampler->tracer->vm, L, sampler, interval / 1000000};
    its_handler = NULL;
    if (TICKS_BY_WALL_CLOCK) {
        request.milliseconds = MIN(request.milliseconds, LONGEST_SLEEP_MILLISECONDS);
        wall.interval = interval;
        sampler->wall_paused = lcg_clock();
        sampler->wall_skipped = 0;
        /* Half an interval makes up for the time after the last tick. */
        wall.counted_until = sampler->wall_paused - interval / 2;
    }
    if (!(is_driven = its_callback != NULL)) {
        start_profiler(&request);
        return true;
    }
    if (!lcg_ticker_start(interval, tick, error)) {
        return false;
    }
    request.milliseconds = NEVER;
    its_handler = lcg_ticker_shield(start_profiler, &request);
    return true;
}

static void stop(struct sampler *sampler, lua_State *L) {
    struct request request = {.vm = sampler->tracer->vm, .L = L};
    bool was_ours = is_still_ours();
    its_handler = NULL;
    if (L && was_ours && is_driven) {
        lcg_ticker_shield(stop_profiler, &request);
    } else if (L && was_ours) {
        stop_profiler(&request);
    }
    if (is_driven && !lcg_ticker_stop()) {
        sampler->doubts |= DOUBT_TICKS_TAKEN;
    } else if (is_driven && !was_ours) {
        lcg_ticker_revive_earlier_timer();
    }
}

const struct trigger lcg_luajit_trigger = {obstacle, start, stop};
