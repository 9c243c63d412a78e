/*
 * Safe points on LuaJIT, through its profiler API, which alone can stop compiled code. That API has
 * a timer of its own, which counts the whole process and signals any thread. So where we can, we
 * start the profiler, undo its timer, and make a request by calling its signal handler ourselves.
 */
#include "os/system.h"
#include "record/state/safe_point_ways.h"

/* Milliseconds, for a timer that is undone before it can fire. */
enum { NEVER = 1000000 };

static enum vm_state state_of(int letter) {
    return letter == 'N'   ? STATE_COMPILED
           : letter == 'C' ? STATE_C
           : letter == 'G' ? STATE_COLLECTOR
           : letter == 'J' ? STATE_COMPILER
                           : STATE_INTERPRETER;
}

/* A signal handler reaches the VM through the helper, which lasts as long as the Lua state. */
static enum vm_state activity_of(const struct state *state) {
    return state_of(lcg_luajit_activity(&state->vm.layout, state->catalog.helper));
}

/*
 * LuaJIT clears the hook mask for our callback, and then puts the old one back. That undoes a hook
 * which a signal handler has set meanwhile, so the next request sets it again.
 */
static void redo_hook(volatile struct hook *undone, lua_State *L) {
    if (undone->mask && !lcg_luajit_is_in_callback(L)) {
        if (lua_gethook(L) == undone->function && lua_gethookmask(L) != undone->mask) {
            lua_sethook(L, undone->function, undone->mask, undone->count);
        }
        undone->mask = 0;
    }
}

/* The callback of LuaJIT's profiler. */
static void on_safe_point(void *data, lua_State *L, int weight, int letter) {
    struct state *state = data;
    struct safe_points_by_profiler *way = &state->safe_points.by_profiler;
    lcg_luajit_distrust_dispatch(L); /* A torn table could lead here for ever. */
    if (!state->safe_points.is_on || (!way->handler && state->safe_points.pauses)) {
        return;
    }
    struct safe_point point = {.L = L};
    uint32_t total = 0;
    for (int at = 0; way->notes_activity && at < STATE_COUNT; at++) {
        total += point.weights[at] = atomic_exchange(&way->weights[at], 0);
    }
    if (!way->notes_activity) {
        total = point.weights[state_of(letter)] = (uint32_t)MAX(weight, 0);
    }
    if (total > 0) {
        lcg_safe_point_serve(state, &point);
    }
    if (lua_gethookmask(L)) {
        way->undone = lcg_hook_of(L);
    }
}

/* lua_close stops LuaJIT's profiler before we hear of it, and its handler would then crash. */
static bool is_still_ours(void) {
    return !lcg_luajit_profiler_is_located() ||
           lcg_luajit_profiler_callback() == (uintptr_t)on_safe_point;
}

/*
 * LuaJIT gives all requests that it serves at once the activity of the first, and a compiled loop
 * can hold them back for as long as it runs. So each request notes its own, where it can.
 *
 * A torn dispatch table can leave a request unserved. In a LuaJIT from before August 2023, a
 * compiled `pairs` loop then leaves and enters its trace for ever, so each call repairs the table.
 */
static void request(struct state *state, unsigned weight) {
    struct safe_points_by_profiler *way = &state->safe_points.by_profiler;
    if (!way->handler || !is_still_ours()) {
        return;
    }
    unsigned signals = weight;
    way->requests++;
    if (way->notes_activity) {
        redo_hook(&way->undone, state->catalog.helper);
        way->weights[activity_of(state)] += weight;
        signals = lcg_luajit_repair_dispatch(state->catalog.helper) || weight > 0;
    }
    for (; signals > 0; signals--) {
        way->handler(0);
    }
}

/* The arguments of the profiler API, as lcg_ticker_shield passes them. */
struct profiler_call {
    const struct vm *vm;
    lua_State *L;
    void *data;
    bool on_each_line;
    unsigned milliseconds;
};

static void start_profiler(void *data) {
    const struct profiler_call *call = data;
    char mode[32];
    snprintf(mode, sizeof mode, "%ci%u", call->on_each_line ? 'l' : 'f',
             MAX(call->milliseconds, 1));
    call->vm->optional.start_profiler(call->L, mode, on_safe_point, call->data);
}

static void stop_profiler(void *data) {
    const struct profiler_call *call = data;
    lcg_luajit_distrust_dispatch(call->L);
    call->vm->optional.stop_profiler(call->L);
}

/*
 * Tries the profiler in a scratch state, which runs no code, and so never calls back. A start does
 * nothing while another VM is being profiled, which tells us if one is.
 */
const char *lcg_luajit_profiler_obstacle(const struct vm *vm) {
    if (!vm->optional.start_profiler || !vm->optional.stop_profiler) {
        return "this LuaJIT was built without its profiler";
    }
    if (!lcg_ticker_is_available()) {
        return NULL;
    }
    struct profiler_call call = {vm, luaL_newstate(), &call, false, NEVER};
    if (!call.L) {
        return OUT_OF_MEMORY;
    }
    signal_handler *handler =
        lcg_luajit_profiler_callback() ? NULL : lcg_ticker_shield(start_profiler, &call);
    if (handler && !lcg_luajit_profiler_is_located()) {
        lcg_luajit_profiler_locate(&vm->layout, call.L, (uintptr_t)handler, on_safe_point, &call);
    }
    lcg_ticker_shield(stop_profiler, &call);
    lua_close(call.L);
    return handler ? NULL : "LuaJIT's profiler is in use by another sampler";
}

static void begin(struct state *state, lua_State *L) {
    const struct safe_point_user *user = &state->safe_points.user;
    struct safe_points_by_profiler *way = &state->safe_points.by_profiler;
    struct profiler_call call = {&state->vm, L, state, user->on_each_line, NEVER};
    *way = (struct safe_points_by_profiler){0};
    if (lcg_luajit_profiler_is_located()) {
        way->notes_activity = state->vm.layout.vm_state;
        way->handler = lcg_ticker_shield(start_profiler, &call);
    } else {
        call.milliseconds = user->timer_milliseconds;
        start_profiler(&call);
        lcg_ticker_use_signal_stack();
    }
}

/* A compiled loop that calls nothing holds requests back until it ends, which it may never do. */
static void catch_up(struct state *state, bool may_abandon) {
    struct safe_points_by_profiler *way = &state->safe_points.by_profiler;
    bool is_held_back = may_abandon && way->notes_activity && way->weights[STATE_COMPILED] &&
                        activity_of(state) == STATE_COMPILED;
    /* A signal does not end process 1, so that one might go on. */
    struct safe_point point = {is_held_back && lcg_process_id() != 1
                                   ? lcg_luajit_abandon_trace(state->catalog.helper)
                                   : NULL,
                               .is_abandoned = true};
    if (point.L) {
        point.weights[STATE_COMPILED] = atomic_exchange(&way->weights[STATE_COMPILED], 0);
        lcg_safe_point_serve(state, &point);
    }
}

static bool end(struct state *state, lua_State *L) {
    struct profiler_call call = {.vm = &state->vm, .L = L};
    bool was_ours = is_still_ours(), has_own_timer = !state->safe_points.by_profiler.handler;
    if (L && was_ours && has_own_timer) {
        stop_profiler(&call);
    } else if (L && was_ours) {
        lcg_ticker_shield(stop_profiler, &call);
    }
    if (has_own_timer) {
        lcg_ticker_discard_pending_tick();
    }
    return was_ours;
}

const struct safe_point_way lcg_safe_points_by_profiler = {begin, request, catch_up, end};
