/*
 * Safe points on Lua 5.1 to 5.5. A request arms a hook, which fires at the next instruction, call
 * or return. Each coroutine has a hook of its own, and a glimpse tells which one is running.
 *
 * Where that is not enough, a *standing* hook on calls keeps a list of those that may be running,
 * and a request arms them all.
 */
#include "model/warnings.h"
#include "os/system.h"
#include "record/hook/shared_hook.h"
#include "record/state/old_threads.h"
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

static bool is_standing(const struct state *state) {
    return state->hooks.user.alone.mask;
}

/* lua_sethook may have been interrupted, so one field alone says too little. */
static bool is_bare(lua_State *thread) {
    return !lua_gethook(thread) && !lua_gethookmask(thread);
}

/*
 * Whether the running coroutine has a hook that we cannot arm. One request may fall inside a change
 * of it, and any number inside the program's own hook, after which we take the thread back.
 */
static bool is_unhooked(struct state *state, lua_State *thread, bool may_be_bare) {
    struct safe_points_by_hook *way = way_of(state);
    bool is_hooked = !thread || state->hooks.is_showing || state->hooks.being_set == thread ||
                     state->hooks.in_hook_of == thread || lcg_is_our_hook(lua_gethook(thread)) ||
                     (may_be_bare && is_bare(thread));
    way->requests_unhooked = is_hooked ? 0 : way->requests_unhooked + 1;
    return way->requests_unhooked > 1;
}

static void arm(struct state *state, lua_State *thread, bool may_be_bare) {
    uint32_t settings = lcg_relays_settings();
    if (is_plain(state, thread) ? !(lua_gethookmask(thread) & LUA_MASKCOUNT)
                                : may_be_bare && is_bare(thread)) {
        struct hook hook = {state->hooks.user.alone.function,
                            LUA_MASKCALL | LUA_MASKRET | LUA_MASKCOUNT, 1};
        /* A deep recursion allocates as it goes, and cannot rest as the sampler does. */
        if (state->safe_points.user.follows_allocator && state->safe_points.glimpser.proved) {
            lcg_set_hook_near_top(thread, hook);
        } else {
            lua_sethook(thread, hook.function, hook.mask, hook.count);
        }
        lcg_relays_repeat_setting(thread, settings);
    } else {
        lcg_hooks_ask_for_returns(&state->hooks, thread);
    }
}

/* `being_set` stays behind if debug.sethook raises an error, so it is heeded only once in a row. */
static bool must_stand_back(struct state *state) {
    struct safe_points_by_hook *way = way_of(state);
    way->has_stood_back =
        !way->has_stood_back && (state->hooks.being_set || lcg_relays_are_being_set());
    return way->has_stood_back || state->hooks.is_showing;
}

/* A coroutine that yields from C gives no event, so its resumer is armed too. */
static void arm_glimpsed(struct state *state, const struct glimpse *glimpse) {
    arm(state, glimpse->thread, true);
    if (glimpse->resumer) {
        arm(state, glimpse->resumer, true);
    }
    if (glimpse->hooks_are_off && !state->hooks.program_has_hooks &&
        is_plain(state, glimpse->thread)) {
        lcg_allow_hooks(&state->safe_points.glimpser, glimpse->thread);
    }
}

static bool ask(struct state *state, const struct glimpse *glimpse) {
    struct safe_points_by_hook *way = way_of(state);
    lua_State *running = glimpse      ? glimpse->thread
                         : way->count ? way->threads[way->count - 1]
                                      : NULL;
    if (way->is_away) {
        return false;
    }
    if (is_unhooked(state, running, glimpse != NULL)) {
        if (is_standing(state)) {
            warn(state, 1 << WARNING_HOOK_TAKEN);
            return false;
        }
        /* It was set out of our sight, as by a library that had only just been loaded. */
        lcg_relay_hook(running, lcg_hook_of(running));
    }
    if (glimpse && !must_stand_back(state)) {
        arm_glimpsed(state, glimpse);
    }
    for (uint32_t at = 0; at < way->count; at++) {
        arm(state, way->threads[at], false);
    }
    return true;
}

ALWAYS_INLINE bool is_requested(const struct state *state) {
    return atomic_load_explicit(&state->safe_points.is_requested, memory_order_relaxed);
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
    atomic_store_explicit(&state->safe_points.glimpser.last_seen, L, memory_order_relaxed);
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

static void handle(struct state *state, lua_State *L, lua_Debug *event) {
    struct safe_points_by_hook *way = way_of(state);
    bool is_away = lcg_thread_id() != way->own_thread && !state->safe_points.user.follows_allocator;
    if (is_away) {
        warn(state, 1 << WARNING_OTHER_THREAD);
    }
    if (way->has_loaded || !is_standing(state)) {
        way->has_loaded = false;
        lcg_hooks_intercept();
    }
    lcg_mend_closing_thread(&state->vm.layout, L);
    if (is_standing(state)) {
        atomic_store_explicit(&way->is_away, is_away, memory_order_relaxed);
        note_running(state, L);
    }
    if (is_requested(state) && !is_away) {
        lcg_reach_safe_point(
            state, (struct safe_point){L, .is_call = event->event == LUA_HOOKCALL,
                                       .is_at_instruction = event->event == LUA_HOOKCOUNT});
    }
    if (is_standing(state) && lcg_is_call_event(event)) {
        follow_call(state, L, event);
    }
    if (is_away) { /* so that its return is noticed */
        set_plain(way, NULL, NULL);
    }
}

static void on_shared_event(void *data, lua_State *L, lua_Debug *event, enum shared_event kind) {
    struct safe_points_by_hook *way = way_of(data);
    (void)kind;
    if (!is_standing(data) && !is_requested(data)) {
        return;
    }
    set_plain(way, NULL, NULL);
    lcg_shortcut_drop(&way->shortcut); /* The relay may need its slot. */
    way->shared_thread = L;
    handle(data, L, event);
}

static bool on_fast_shared_event(void *data, lua_State *L, lua_Debug *event) {
    if (is_requested(data) || (is_standing(data) && L != way_of(data)->shared_thread)) {
        return false;
    }
    if (is_standing(data) && lcg_is_call_event(event)) {
        follow_call(data, L, event);
    }
    return true;
}

/* Whether the VM's layout is known well enough for on_event. Otherwise the hook is on_any_event. */
static bool has_fast_path(const struct state *state) {
    return state->vm.layout.called_function && lcg_has_usual_global(&state->vm.layout);
}

/* The address of what all threads share, plus 2, since the tracer's hooks add 0 and 1. */
ALWAYS_INLINE const void *shortcut_key(lua_State *L) {
    return (const char *)lcg_usual_global_of(L) + 2;
}

static NO_INLINE void on_any_event(lua_State *L, lua_Debug *event) {
    struct state *state = lcg_state_find(L);
    if (!state || !state->hooks.in_use || state->hooks.user.on_shared != on_shared_event) {
        lcg_hooks_pass_on(L, event);
        return;
    }
    struct safe_points_by_hook *way = way_of(state);
    set_plain(way, L, NULL);
    if (is_standing(state) && has_fast_path(state)) {
        lcg_shortcut_take(&way->shortcut, shortcut_key(L), state);
    }
    /* Disarm first: a request that comes in between then arms it again, and is not lost. */
    uint32_t settings = lcg_relays_settings();
    if (lua_gethookmask(L) != state->hooks.user.alone.mask && is_plain(state, L)) {
        lcg_hooks_set_alone(&state->hooks, L);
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
    if (UNLIKELY(!state || is_requested(state) || event->event == LUA_HOOKCOUNT)) {
        on_any_event(L, event);
    } else if (!lcg_is_call_event(event)) {
        return;
    } else if (UNLIKELY(L != way_of(state)->plain_thread)) {
        on_call_elsewhere(L, event, state);
    } else {
        follow_code(state, L, lcg_called_code(&state->vm.layout, L, event));
    }
}

static void check(struct state *state) {
    const struct safe_points_by_hook *way = way_of(state);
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

/*
 * Only a standing hook meets the program's own hooks as coroutines are resumed, and sees the state
 * move to another thread. Another thread may arm nothing, so a wait must end in a return event.
 */
static int standing_events(const struct state *state, const struct resumers *resumers) {
    const struct hooks *hooks = &state->hooks;
    bool is_needed = !lcg_can_glimpse(&state->safe_points) || hooks->program_has_hooks ||
                     lcg_hooks_may_miss_changes(hooks) ||
                     (!state->safe_points.user.follows_allocator &&
                      !lcg_hooks_in_interpreter(hooks) && lcg_process_has_threads());
    for (uint32_t at = 0; at < resumers->count; at++) {
        is_needed |= lcg_programs_hook(resumers->threads[at]).mask != 0;
    }
    return state->safe_points.user.watches_waits ? LUA_MASKCALL | LUA_MASKRET
           : is_needed                           ? LUA_MASKCALL
                                                 : 0;
}

static void begin(struct state *state, lua_State *L) {
    struct safe_points_by_hook *way = way_of(state);
    *way = (struct safe_points_by_hook){.lowest_code = UINTPTR_MAX, .own_thread = lcg_thread_id()};
    way->resume = watch_builtin(state, "coroutine.resume");
    way->wrapped = watch_builtin(state, "coroutine.wrap.resume");
    way->load_c = watch_builtin(state, "package.searchers.c");
    way->load_library = watch_builtin(state, "package.loadlib");

    struct resumers resumers;
    lcg_find_resumers(&resumers, &state->vm, state->hooks.main_thread, L);
    int events = standing_events(state, &resumers);
    struct hook_user user = {
        .alone = {events && has_fast_path(state) ? on_event : on_any_event, events, 0},
        .on_shared = on_shared_event,
        .on_fast_event = on_fast_shared_event,
        .period = SHARED_PERIOD,
        .data = state,
    };
    lcg_hooks_begin(&state->hooks, L, user);
    for (uint32_t at = 0; events && at < resumers.count; at++) {
        take(state, resumers.threads[at]);
    }
    warn(state, lcg_hook_old_threads(state, L));
}

static void end(struct state *state, lua_State *L) {
    struct safe_points_by_hook *way = way_of(state);
    lcg_shortcut_drop(&way->shortcut);
    lcg_hooks_end(&state->hooks, L);
    if (L) {
        for (uint32_t at = 0; at < way->count; at++) {
            lcg_hooks_give_back(&state->hooks, way->threads[at]);
        }
        keep_only(state, 0);
        lcg_hooks_give_back(&state->hooks, L);
    }
}

const struct safe_point_way lcg_safe_points_by_hook = {begin, ask, end, .check = check};
