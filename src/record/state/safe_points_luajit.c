/*
 * Safe points on LuaJIT, through the callback of its profiler, which alone can stop compiled code.
 * Where we can, we make the requests ourselves (luajit_profiler.h). Elsewhere the
 * profiler runs on the one state that is sampled, with its own timer.
 */
#include "os/ticker.h"
#include "record/hook/relays.h"
#include "record/state/safe_point_ways.h"

static _Atomic(struct state *) timed_state;

/*
 * LuaJIT clears the hook mask for our callback, and then puts the old one back. That undoes a hook
 * which a signal handler has set meanwhile, so the next tick sets it again. The callback sees most
 * such hooks. One that was set just before or after it is left as a function with no mask.
 */
static void redo_hook(volatile struct hook *undone, lua_State *L) {
    if (lcg_luajit_is_in_callback(L)) {
        return;
    }
    struct hook wanted = *undone;
    if (!wanted.mask && !lua_gethookmask(L)) {
        wanted = lcg_latest_unrelayed_hook();
    }
    if (wanted.mask && lua_gethook(L) == wanted.function && lua_gethookmask(L) != wanted.mask) {
        lua_sethook(L, wanted.function, wanted.mask, wanted.count);
    }
    undone->mask = 0;
}

/* The callback of LuaJIT's profiler. The last two come from its own timer. */
static void on_safe_point(void *data, lua_State *L, int weight, int letter) {
    struct state *state = lcg_state_find(L);
    (void)data;
    lcg_luajit_distrust_dispatch(L); /* The table could lead here for ever. */
    if (!state || !state->safe_points.is_on) {
        return;
    }
    struct safe_points *points = &state->safe_points;
    if (points->by_profiler.has_own_timer && !points->pauses && weight > 0) {
        lcg_requests_add(&points->of_ticks,
                         &(struct moment){.activity = lcg_state_of_letter(letter)},
                         (uint32_t)weight);
    }
    lcg_reach_safe_point(state, (struct safe_point){L, .is_at_instruction = true});
    if (lua_gethookmask(L)) {
        points->by_profiler.undone = lcg_hook_of(L);
    }
}

/* A request reaches the VM through the helper, which lasts as long as the Lua state. */
static void ask_from_outside(struct state *state) {
    lcg_luajit_request(state->catalog.helper);
}

static bool ask(struct state *state, const struct glimpse *glimpse) {
    (void)glimpse;
    ask_from_outside(state);
    return true;
}

/*
 * The VM may have undone half of a request. With the flag alone, a compiled `pairs` loop leaves and
 * enters its trace for ever in a LuaJIT from before August 2023.
 */
static void maintain(struct state *state) {
    lua_State *L = state->catalog.helper;
    redo_hook(&state->safe_points.by_profiler.undone, L);
    if (state->safe_points.is_requested || lcg_luajit_is_requested(L) ||
        lcg_luajit_is_in_callback(L)) {
        lcg_luajit_request(L);
    }
}

static const char *claim(struct state *state) {
    const struct vm *vm = &state->vm;
    struct safe_points_by_profiler *way = &state->safe_points.by_profiler;
    if (!vm->optional.start_profiler || !vm->optional.stop_profiler) {
        return "this LuaJIT was built without its profiler";
    }
    *way = (struct safe_points_by_profiler){0};
    if (lcg_ticker_is_available() && !timed_state) {
        const char *why_not = lcg_luajit_profiler_hold(&vm->optional, &vm->layout, on_safe_point);
        if (why_not) {
            return why_not;
        }
        if (vm->layout.vm_state && lcg_luajit_takes_requests()) {
            return NULL;
        }
        lcg_luajit_profiler_release(&vm->optional);
    }
    way->has_own_timer = true;
    return atomic_compare_exchange_strong(&timed_state, &(struct state *){NULL}, state)
               ? NULL
               : "another Lua state of this process is being sampled";
}

static void unclaim(struct state *state) {
    if (state->safe_points.by_profiler.has_own_timer) {
        timed_state = NULL;
    } else {
        lcg_luajit_profiler_release(&state->vm.optional);
    }
}

static void begin(struct state *state, lua_State *L) {
    if (!state->safe_points.by_profiler.has_own_timer) {
        lcg_relays_intercept(); /* for redo_hook */
        lcg_jit_watch_begin(state, L, true);
        return;
    }
    char mode[32];
    snprintf(mode, sizeof mode, "li%u", MAX(state->safe_points.user.timer_milliseconds, 1));
    bool is_spared = state->jit_watch.is_on && lcg_luajit_spare_traces(L, true);
    bool sets_checks = false;
    if (state->vm.knows_bytecode) {
        sets_checks = lcg_luajit_profiler_start_timed(&state->vm.optional, L, mode, on_safe_point);
    } else {
        state->vm.optional.start_profiler(L, mode, on_safe_point, NULL);
    }
    if (is_spared) {
        lcg_luajit_spare_traces(L, false);
    }
    lcg_ticker_use_signal_stack();
    lcg_jit_watch_begin(state, L, sets_checks);
}

static void end(struct state *state, lua_State *L) {
    bool has_own_timer = state->safe_points.by_profiler.has_own_timer;
    if (L) {
        lcg_jit_watch_end(state, L, state->safe_points.user.will_return);
    }
    if (L && has_own_timer) {
        const struct jit_watch *watch = &state->jit_watch; /* It has flushed, if it had to. */
        bool is_spared = (watch->is_on || watch->sets_checks) && lcg_luajit_spare_traces(L, true);
        lcg_luajit_distrust_dispatch(L);
        state->vm.optional.stop_profiler(L);
        if (is_spared) {
            lcg_luajit_spare_traces(L, false);
        }
        if (watch->is_on) { /* What is compiled until the next start must have checks too. */
            lcg_luajit_set_checks(L, CHECKS_ON_EACH_LINE);
        }
    } else if (L) {
        lcg_luajit_withdraw_request(L);
    }
    if (has_own_timer) {
        lcg_ticker_discard_pending_tick();
    }
}

const struct safe_point_way lcg_safe_points_by_profiler = {
    begin, ask, end, claim, unclaim, ask_from_outside, maintain, NULL};
