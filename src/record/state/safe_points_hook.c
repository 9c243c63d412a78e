/*
 * Safe points on Lua 5.1 to 5.5. A request arms a hook, which fires at the next instruction or
 * return. Each coroutine has a hook of its own, and Lua does not tell which one is running. So a
 * standing hook on calls keeps a list of those that may be, and a request arms them all.
 */
#include "model/warnings.h"
#include "os/system.h"
#include "record/state/safe_point_ways.h"
#include "vm/resumers.h"

/* A thread whose hook is shared looks for requests so often, as arming it would spoil its count. */
enum { SHARED_PERIOD = 251 };

ALWAYS_INLINE struct safe_points_by_hook *way_of(struct state *state) {
    return &state->safe_points.by_hook;
}

/* Whether the thread has our hook, and no relay. */
static bool is_plain(const struct state *state, lua_State *thread) {
    return lua_gethook(thread) == state->hooks.user.alone.function;
}

static void warn(const struct state *state, unsigned warnings) {
    *state->safe_points.user.warnings |= warnings;
}

/*
 * Whether the running coroutine has lost our hook. One request may fall inside a change of it, and
 * any number inside the program's own hook, after which we take the thread back.
 */
static bool is_unhooked(struct state *state) {
    struct safe_points_by_hook *way = way_of(state);
    lua_State *thread = way->count ? way->threads[way->count - 1] : NULL;
    bool is_hooked = !thread || state->hooks.is_showing || state->hooks.being_set == thread ||
                     state->hooks.in_hook_of == thread || lcg_is_our_hook(lua_gethook(thread));
    way->requests_unhooked = is_hooked ? 0 : way->requests_unhooked + 1;
    return way->requests_unhooked > 1;
}

static void request(struct state *state, unsigned weight) {
    struct safe_points_by_hook *way = way_of(state);
    if (weight == 0 || way->is_away) {
        return;
    }
    if (is_unhooked(state)) {
        warn(state, 1 << WARNING_HOOK_TAKEN);
        return;
    }
    if (lcg_clock() < way->rests_until) {
        way->weight_put_off += weight;
        return;
    }
    way->weight += weight + atomic_exchange(&way->weight_put_off, 0);
    for (uint32_t at = 0; at < way->count; at++) {
        lua_State *thread = way->threads[at];
        uint32_t settings = lcg_relays_settings();
        if (is_plain(state, thread) && !(lua_gethookmask(thread) & LUA_MASKCOUNT)) {
            lua_sethook(thread, lua_gethook(thread), LUA_MASKCALL | LUA_MASKRET | LUA_MASKCOUNT, 1);
            lcg_relays_repeat_setting(thread, settings);
        } else {
            lcg_hooks_ask_for_returns(&state->hooks, thread);
        }
    }
}

ALWAYS_INLINE bool is_requested(const struct safe_points_by_hook *way) {
    return atomic_load_explicit(&way->weight, memory_order_relaxed) > 0;
}

/* Threads in the list are held, or a request might arm one that has been collected. */
static void keep_only(struct state *state, uint32_t count) {
    while (way_of(state)->count > count) {
        lcg_anchor_release_thread(state->catalog.helper, --way_of(state)->count);
    }
}

/* Pops the thread from the stack of L. */
static void hold(struct state *state, lua_State *L, lua_State *thread) {
    struct safe_points_by_hook *way = way_of(state);
    lcg_anchor_set(state->catalog.helper, ANCHOR_THREADS, way->count, L);
    way->threads[way->count] = thread;
    way->count++;
}

/* Says whose calls may take the fast path. */
static void set_plain(struct safe_points_by_hook *way, lua_State *thread, lua_State *resumer) {
    way->plain_thread = thread;
    way->plain_resumer = resumer;
    way->shared_thread = NULL;
}

/* Makes L the last in the list. */
static void note_running(struct state *state, lua_State *L) {
    struct safe_points_by_hook *way = way_of(state);
    uint32_t at = way->count;
    for (; at > 0 && way->threads[at - 1] != L; at--) {
    }
    if (at > 0) {
        keep_only(state, at);
        return;
    }
    while (way->count > 1 && !lcg_vm_is_active(&state->vm, way->threads[way->count - 1])) {
        keep_only(state, way->count - 1);
    }
    if (way->count < MAX_HELD_THREADS && lua_checkstack(L, 1)) {
        lua_pushthread(L);
        hold(state, L, L);
    }
}

static void take(struct state *state, lua_State *thread) {
    if (!lcg_hooks_take(&state->hooks, thread)) {
        warn(state, 1 << WARNING_OUT_OF_MEMORY);
    }
    note_running(state, thread);
}

/* In a call event, stack indices and upvalue indices are those of the called function. */
static void follow_resume(struct state *state, lua_State *L, int index) {
    struct safe_points_by_hook *way = way_of(state);
    lua_State *next = lua_tothread(L, index);
    if (next && way->count < MAX_HELD_THREADS && lua_status(next) == LUA_YIELD &&
        is_plain(state, next)) {
        lua_pushvalue(L, index);
        hold(state, L, next);
        set_plain(way, next, L);
    } else if (next && !lcg_vm_is_active(&state->vm, next)) {
        take(state, next);
        set_plain(way, NULL, NULL);
    }
}

static NO_INLINE void follow_builtin(struct state *state, lua_State *L, uintptr_t code) {
    struct safe_points_by_hook *way = way_of(state);
    if (code == way->resume || code == way->wrapped) {
        follow_resume(state, L, code == way->wrapped ? lua_upvalueindex(1) : 1);
    } else if (code == way->load_c || code == way->load_library) {
        way->has_loaded = true; /* The library may set hooks, and so must be intercepted. */
        set_plain(way, NULL, NULL);
    }
}

ALWAYS_INLINE void follow_code(struct state *state, lua_State *L, uintptr_t code) {
    const struct safe_points_by_hook *way = way_of(state);
    if (UNLIKELY(code - way->lowest_code <= way->codes_range) &&
        (code == way->resume || code == way->wrapped || code == way->load_c ||
         code == way->load_library)) {
        follow_builtin(state, L, code);
    }
}

static void follow_call(struct state *state, lua_State *L, lua_Debug *event) {
    uintptr_t code;
    if (state->vm.layout.called_function) {
        code = lcg_called_code(&state->vm.layout, L, event);
    } else {
        lua_getinfo(L, "f", event);
        code = (uintptr_t)lua_tocfunction(L, -1);
        lua_pop(L, 1);
    }
    follow_code(state, L, code);
}

/*
 * On Lua 5.4 lua_sethook visits every frame. Under a very deep stack that outlasts the interval,
 * and without a rest the program would run one instruction for each request.
 */
static void disarm(struct safe_points_by_hook *way, lua_State *L) {
    enum { REST_FACTOR = 8, LONGEST_NANOSECONDS = 20000000 };
    uint64_t began = lcg_clock();
    way->rests_until = UINT64_MAX;
    lua_sethook(L, lua_gethook(L), LUA_MASKCALL, 0);
    uint64_t ended = lcg_clock();
    way->rests_until = ended + REST_FACTOR * MIN(ended - began, LONGEST_NANOSECONDS);
}

static void handle(struct state *state, lua_State *L, lua_Debug *event) {
    struct safe_points_by_hook *way = way_of(state);
    bool is_away = lcg_thread_id() != way->own_thread;
    atomic_store_explicit(&way->is_away, is_away, memory_order_relaxed);
    if (is_away) {
        warn(state, 1 << WARNING_OTHER_THREAD);
        way->weight = 0;
    }
    if (way->has_loaded) {
        way->has_loaded = false;
        lcg_relays_intercept();
    }
    lcg_mend_closing_thread(&state->vm.layout, L);
    note_running(state, L);
    if (is_requested(way)) {
        struct safe_point point = {L, .is_call = event->event == LUA_HOOKCALL};
        point.weights[STATE_INTERPRETER] = atomic_exchange(&way->weight, 0);
        lcg_safe_point_serve(state, &point);
    }
    if (lcg_is_call_event(event)) {
        follow_call(state, L, event);
    }
    if (is_away) { /* so that its return is noticed */
        set_plain(way, NULL, NULL);
    }
}

static void on_shared_event(void *data, lua_State *L, lua_Debug *event, enum shared_event kind) {
    struct safe_points_by_hook *way = way_of(data);
    (void)kind;
    set_plain(way, NULL, NULL);
    lcg_shortcut_drop(&way->shortcut); /* The relay may need its slot. */
    way->shared_thread = L;
    handle(data, L, event);
}

static bool on_fast_shared_event(void *data, lua_State *L, lua_Debug *event) {
    if (L != way_of(data)->shared_thread || is_requested(way_of(data))) {
        return false;
    }
    if (lcg_is_call_event(event)) {
        follow_call(data, L, event);
    }
    return true;
}

/* Whether the VM's layout is known well enough for on_event. Otherwise the hook is on_any_event. */
static bool has_fast_path(const struct state *state) {
    return state->vm.layout.called_function && lcg_has_usual_global(&state->vm.layout);
}

/* The address of what all threads share, plus 1 to differ from the tracer's key. */
ALWAYS_INLINE const void *shortcut_key(lua_State *L) {
    return (const char *)lcg_usual_global_of(L) + 1;
}

static NO_INLINE void on_any_event(lua_State *L, lua_Debug *event) {
    struct state *state = lcg_state_find(L);
    if (!state || !state->hooks.in_use || state->hooks.user.on_shared != on_shared_event) {
        lcg_hooks_pass_on(L, event);
        return;
    }
    struct safe_points_by_hook *way = way_of(state);
    set_plain(way, L, NULL);
    if (has_fast_path(state)) {
        lcg_shortcut_take(&way->shortcut, shortcut_key(L), state);
    }
    /* Disarm first: a request that comes in between then arms it again, and is not lost. */
    uint32_t settings = lcg_relays_settings();
    if (lua_gethookmask(L) != LUA_MASKCALL && is_plain(state, L)) {
        disarm(way, L);
        lcg_relays_repeat_setting(L, settings);
    }
    handle(state, L, event);
}

/* Mostly the plain thread has yielded, and this is its resumer. */
static NO_INLINE void on_call_elsewhere(lua_State *L, lua_Debug *event, struct state *state) {
    struct safe_points_by_hook *way = way_of(state);
    if (L != way->plain_resumer) {
        on_any_event(L, event);
        return;
    }
    keep_only(state, way->count - 1);
    set_plain(way, L, way->count > 1 ? way->threads[way->count - 2] : NULL);
    follow_code(state, L, lcg_called_code(&state->vm.layout, L, event));
}

/* This runs for every call. It makes only tail calls, and so needs no frame. */
static void on_event(lua_State *L, lua_Debug *event) {
    struct state *state = lcg_shortcut_find(shortcut_key(L));
    if (UNLIKELY(!state || !lcg_is_call_event(event) || is_requested(way_of(state)))) {
        on_any_event(L, event);
    } else if (UNLIKELY(L != way_of(state)->plain_thread)) {
        on_call_elsewhere(L, event, state);
    } else {
        follow_code(state, L, lcg_called_code(&state->vm.layout, L, event));
    }
}

static void catch_up(struct state *state, bool may_abandon) {
    const struct safe_points_by_hook *way = way_of(state);
    if (may_abandon) {
        return;
    }
    for (uint32_t at = 0; at < way->count; at++) {
        lcg_hooks_check(&state->hooks, way->threads[at]);
    }
    lcg_hook_watch_check(&state->hooks.watch);
    warn(state, lcg_hooks_warnings(&state->hooks));
}

/* The code of a built-in, which also goes into the range that follow_code tests first. */
static uintptr_t watch_builtin(struct state *state, const char *name) {
    struct safe_points_by_hook *way = way_of(state);
    uintptr_t code = lcg_builtin_code(&state->vm.builtins, name);
    if (code) {
        uintptr_t highest =
            way->lowest_code == UINTPTR_MAX ? code : MAX(code, way->lowest_code + way->codes_range);
        way->lowest_code = MIN(code, way->lowest_code);
        way->codes_range = highest - way->lowest_code;
    }
    return code;
}

static void begin(struct state *state, lua_State *L) {
    struct safe_points_by_hook *way = way_of(state);
    *way = (struct safe_points_by_hook){.lowest_code = UINTPTR_MAX, .own_thread = lcg_thread_id()};
    way->resume = watch_builtin(state, "coroutine.resume");
    way->wrapped = watch_builtin(state, "coroutine.wrap.resume");
    way->load_c = watch_builtin(state, "package.searchers.c");
    way->load_library = watch_builtin(state, "package.loadlib");

    struct hook_user user = {
        .alone = {has_fast_path(state) ? on_event : on_any_event, LUA_MASKCALL, 0},
        .on_shared = on_shared_event,
        .on_fast_event = on_fast_shared_event,
        .period = SHARED_PERIOD,
        .data = state,
    };
    struct resumers resumers;
    lcg_hooks_begin(&state->hooks, L, user);
    lcg_find_resumers(&resumers, &state->vm, state->hooks.main_thread, L);
    for (uint32_t at = 0; at < resumers.count; at++) {
        take(state, resumers.threads[at]);
    }
}

static bool end(struct state *state, lua_State *L) {
    struct safe_points_by_hook *way = way_of(state);
    lcg_shortcut_drop(&way->shortcut);
    catch_up(state, !L);
    lcg_hooks_end(&state->hooks, L);
    if (L) {
        for (uint32_t at = 0; at < way->count; at++) {
            lcg_hooks_give_back(&state->hooks, way->threads[at]);
        }
        keep_only(state, 0);
        lcg_hooks_give_back(&state->hooks, L);
    }
    return true;
}

const struct safe_point_way lcg_safe_points_by_hook = {begin, request, catch_up, end};
