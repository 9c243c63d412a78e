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
static lua_State *volatile sampled; /* a thread that lasts as long as its state */

/*
 * LuaJIT gives all ticks that it delivers at once the state of the first, and a compiled loop can
 * hold them back for as long as it runs. So where it can be read, each tick notes its own.
 */
static const volatile int32_t *volatile activity;
static atomic_uint ticks_by_state[STATE_COUNT];

/* LuaJIT's own timer oversleeps or counts other threads, so a clock gives its ticks their weight.
 */
static struct {
    uint64_t interval;
    uint64_t counted_until; /* without pauses */
} clocked;

static uint32_t intervals_passed(const struct sampler *sampler) {
    /* A forked child's CPU clock starts again. */
    int64_t passed =
        (int64_t)(lcg_sampled_clock() - sampler->clock_skipped - clocked.counted_until);
    uint64_t intervals = (uint64_t)MAX(passed, 0) / clocked.interval;
    clocked.counted_until += intervals * clocked.interval;
    return (uint32_t)MIN(intervals, INT32_MAX);
}

static enum vm_state state_of(int letter) {
    return letter == 'N'   ? STATE_COMPILED
           : letter == 'C' ? STATE_C
           : letter == 'G' ? STATE_COLLECTOR
           : letter == 'J' ? STATE_COMPILER
                           : STATE_INTERPRETER;
}

/*
 * Without `lines`, the ticks may come from anywhere in a loop that has just ended. They then go to
 * the function's first line, unless there is no sign of compiled code.
 */
static void take_samples(struct sampler *sampler, lua_State *L, const uint32_t *weights) {
    static const char *const last_names[STATE_COUNT] = {[STATE_C] = NAME_SOME_C,
                                                        [STATE_COLLECTOR] = NAME_COLLECTOR,
                                                        [STATE_COMPILER] = NAME_COMPILER};
    int unsure_line = sampler->lines ? 0 : -1, call_line = unsure_line;
    enum whence whence = WHENCE_UNKNOWN;
    if (weights[STATE_C] && (sampler->lines || !weights[STATE_COMPILED])) {
        whence = lcg_luajit_whence(&sampler->tracer->vm->layout, L, &call_line);
    }
    for (enum vm_state state = 0; state < STATE_COUNT; state++) {
        struct moment moment = {weights[state], state, .line = unsure_line,
                                .last_name = last_names[state]};
        if (state == STATE_C && whence == WHENCE_C_CALLER) {
            moment = (struct moment){weights[state], state, .skips_top = true};
        } else if (state == STATE_C || state == STATE_COLLECTOR) {
            moment.line = call_line;
        } else if (state == STATE_INTERPRETER && !weights[STATE_COMPILED] && !weights[STATE_C]) {
            moment.line = 0;
        }
        if (moment.weight > 0) {
            lcg_take_sample(sampler, L, moment);
        }
    }
}

/*
 * LuaJIT clears the hook mask for our callback, and then puts the old one back. That undoes a hook
 * which a signal handler has set meanwhile, so the next tick sets it again.
 */
static volatile struct hook undone;

static void redo_hook(void) {
    if (undone.mask && !lcg_luajit_is_in_callback(sampled)) {
        if (lua_gethook(sampled) == undone.function && lua_gethookmask(sampled) != undone.mask) {
            lua_sethook(sampled, undone.function, undone.mask, undone.count);
        }
        undone.mask = 0;
    }
}

static void on_samples(void *data, lua_State *L, int weight, int letter) {
    struct sampler *sampler = data;
    uint32_t weights[STATE_COUNT] = {0};
    lcg_luajit_distrust_dispatch(L); /* A torn table could lead here for ever. */
    if (!sampler->graph || (!is_driven && lcg_ticks_ignored)) {
        return;
    }
    for (int state = 0; activity && state < STATE_COUNT; state++) {
        weights[state] = atomic_exchange(&ticks_by_state[state], 0);
    }
    if (!activity) {
        weights[state_of(letter)] =
            is_driven ? (uint32_t)MAX(weight, 0) : intervals_passed(sampler);
    }
    take_samples(sampler, L, weights);
    if (lua_gethookmask(L)) {
        undone = lcg_hook_of(L);
    }
}

/* lua_close stops LuaJIT's profiler before we hear of it, and its handler would then crash. */
static bool is_still_ours(void) {
    return !its_callback || (its_callback[-1] && its_callback[0] == (uintptr_t)on_samples);
}

/*
 * A torn dispatch table can leave a request unserved. In a LuaJIT from before August 2023, a
 * compiled `pairs` loop then leaves and enters its trace for ever, so every tick repairs the table.
 */
static void tick(unsigned weight) {
    if (!its_handler || !is_still_ours()) {
        return;
    }
    unsigned requests = lcg_ticks_ignored ? 0 : weight;
    if (activity) {
        redo_hook();
        ticks_by_state[state_of(lcg_luajit_activity_letter(*activity))] += requests;
        requests = lcg_luajit_repair_dispatch(sampled) || requests > 0;
    }
    for (; requests > 0; requests--) {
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
    lcg_luajit_distrust_dispatch(request->L);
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
    if (handler && !its_callback && !vm->is_opaque) {
        its_callback =
            lcg_find_static_pair((uintptr_t)handler, (uintptr_t)on_samples, (uintptr_t)&nobody);
    }
    lcg_ticker_shield(stop_profiler, &request);
    lua_close(request.L);
    return handler ? NULL : "LuaJIT's profiler is in use by another sampler";
}

static void start_own_timer(struct request *request, uint64_t interval) {
    struct sampler *sampler = request->sampler;
    if (TICKS_BY_WALL_CLOCK) {
        request->milliseconds = MIN(request->milliseconds, LONGEST_SLEEP_MILLISECONDS);
    }
    sampler->clock_paused = lcg_sampled_clock();
    sampler->clock_skipped = 0;
    clocked.interval = interval;
    /* Half an interval makes up for the time after the last tick. */
    clocked.counted_until = sampler->clock_paused - interval / 2;
    start_profiler(request);
    lcg_ticker_use_signal_stack();
}

static bool start(struct sampler *sampler, lua_State *L, uint64_t interval, struct error *error) {
    struct request request = {sampler->tracer->vm, L, sampler, interval / 1000000};
    its_handler = NULL;
    if (!(is_driven = its_callback != NULL)) {
        start_own_timer(&request, interval);
        return true;
    }
    if (!lcg_ticker_start(interval, tick, error)) {
        return false;
    }
    for (int state = 0; state < STATE_COUNT; state++) {
        ticks_by_state[state] = 0;
    }
    undone.mask = 0;
    sampled = sampler->tracer->catalog->helper;
    activity = lcg_luajit_activity(&request.vm->layout, L);
    request.milliseconds = NEVER;
    its_handler = lcg_ticker_shield(start_profiler, &request);
    return true;
}

/* A compiled loop that calls nothing holds its ticks back until it ends, which it may never do. */
static void catch_up(struct sampler *sampler, bool may_abandon) {
    bool is_in_trace = may_abandon && is_driven && activity && its_handler && *activity >= 0;
    lua_State *L = is_in_trace && ticks_by_state[STATE_COMPILED] && lcg_process_id() != 1
                       ? lcg_luajit_abandon_trace(sampled)
                       : NULL;
    if (L) {
        lcg_take_sample(sampler, L,
                        (struct moment){atomic_exchange(&ticks_by_state[STATE_COMPILED], 0),
                                        STATE_COMPILED, .line = -1, .is_spoilt = true});
    }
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
    if (!is_driven) {
        lcg_ticker_discard_pending_tick();
    } else if (!lcg_ticker_stop()) {
        sampler->doubts |= DOUBT_TICKS_TAKEN;
    } else if (!was_ours) {
        lcg_ticker_revive_earlier_timer();
    }
}

const struct trigger lcg_luajit_trigger = {obstacle, start, catch_up, stop};
