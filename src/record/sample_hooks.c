/*
 * Samples on Lua 5.1 to 5.4. A tick arms a hook, which takes the sample at the next instruction or
 * return. Hooks are per coroutine, so a standing hook on calls follows which ones may be running.
 */
#include "os/system.h"
#include "os/ticker.h"
#include "record/dispatch.h"
#include "record/sampling.h"
#include "vm/resumers.h"

static void on_event(lua_State *L, lua_Debug *event);

/* A thread whose hook is shared looks for ticks so often, since arming it would spoil its count. */
enum { SHARED_PERIOD = 251 };

/* Hooks that are left over in other Lua states read only the atomic fields. */
static struct {
    _Atomic(lua_State *) plain_thread;  /* the running one, unless it has a hook of its own */
    _Atomic(lua_State *) plain_resumer; /* likewise, the one that resumed that */
    _Atomic(lua_State *) shared_thread; /* the running one, if it has */
    _Atomic(struct tracer *) tracer;
    atomic_uint ticks;
    atomic_uint ticks_put_off; /* those that came before `rests_until` */
    _Atomic(uint64_t) rests_until;
    struct sampler *sampler;
    struct layout layout;
    uintptr_t own_thread;    /* of the system, which the ticks are for */
    atomic_bool is_away;     /* the state was last seen running on another */
    unsigned ticks_unhooked; /* in a row, that found the running coroutine without our hook */
    bool has_loaded;         /* C code since the last slow event */
    uintptr_t resume, wrapped, exit, load_c, load_library; /* the code of these built-ins */
    lua_State *volatile threads[MAX_HELD_THREADS]; /* the running one and its resumers, all held */
    volatile uint32_t count;
} follower;

/* Whether the running coroutine has lost our hook. One tick may fall inside a change of it. */
static bool is_unhooked(void) {
    const struct hooks *hooks = &follower.sampler->tracer->hooks;
    lua_State *thread = follower.count ? follower.threads[follower.count - 1] : NULL;
    bool is_hooked = !thread || hooks->is_showing || hooks->being_set == thread ||
                     lcg_is_our_hook(lua_gethook(thread));
    follower.ticks_unhooked = is_hooked ? 0 : follower.ticks_unhooked + 1;
    return follower.ticks_unhooked > 1;
}

static void tick(unsigned weight) {
    if (weight == 0 || lcg_ticks_ignored || follower.is_away) {
        return;
    }
    if (is_unhooked()) {
        follower.sampler->doubts |= DOUBT_HOOK_TAKEN;
        return;
    }
    if (lcg_clock() < follower.rests_until) {
        follower.ticks_put_off += weight;
        return;
    }
    follower.ticks += weight + atomic_exchange(&follower.ticks_put_off, 0);
    for (uint32_t at = 0; at < follower.count; at++) {
        lua_State *thread = follower.threads[at];
        uint32_t settings = lcg_relays_settings();
        if (lua_gethook(thread) == on_event && !(lua_gethookmask(thread) & LUA_MASKCOUNT)) {
            lua_sethook(thread, on_event, LUA_MASKCALL | LUA_MASKRET | LUA_MASKCOUNT, 1);
            lcg_relays_repeat_setting(thread, settings);
        } else {
            lcg_hooks_ask_for_returns(&follower.sampler->tracer->hooks, thread);
        }
    }
}

static void keep_only(struct tracer *tracer, uint32_t count) {
    while (follower.count > count) {
        lcg_anchor_release_thread(tracer->catalog->helper, --follower.count);
    }
}

/* Pops the thread from the stack of L. */
static void hold(struct tracer *tracer, lua_State *L, lua_State *thread) {
    lcg_anchor_set(tracer->catalog->helper, ANCHOR_THREADS, follower.count, L);
    follower.threads[follower.count] = thread;
    follower.count++;
}

static void set_plain(lua_State *thread, lua_State *resumer) {
    atomic_store_explicit(&follower.plain_thread, thread, memory_order_relaxed);
    atomic_store_explicit(&follower.plain_resumer, resumer, memory_order_relaxed);
    atomic_store_explicit(&follower.shared_thread, NULL, memory_order_relaxed);
}

static void note_running(struct tracer *tracer, lua_State *L) {
    uint32_t at = follower.count;
    for (; at > 0 && follower.threads[at - 1] != L; at--) {
    }
    if (at > 0) {
        keep_only(tracer, at);
        return;
    }
    while (follower.count > 1 &&
           !lcg_vm_is_active(tracer->vm, follower.threads[follower.count - 1])) {
        keep_only(tracer, follower.count - 1);
    }
    if (follower.count < MAX_HELD_THREADS && lua_checkstack(L, 1)) {
        lua_pushthread(L);
        hold(tracer, L, L);
    }
}

static void take(struct sampler *sampler, lua_State *thread) {
    if (!lcg_hooks_take(&sampler->tracer->hooks, thread)) {
        sampler->doubts |= DOUBT_OUT_OF_MEMORY;
    }
    note_running(sampler->tracer, thread);
}

ALWAYS_INLINE bool matters(uintptr_t code) {
    return code == follower.resume || code == follower.wrapped || code == follower.exit ||
           code == follower.load_c || code == follower.load_library;
}

/* Whether a thread needs nothing done but to be held. */
static bool is_plain_and_suspended(lua_State *thread) {
    return lua_status(thread) == LUA_YIELD && lua_gethook(thread) == on_event;
}

static NO_INLINE void before_exit(struct tracer *tracer) {
    /* An exit handler may not touch the Lua state. */
    lcg_gate_enter(tracer->exit_duty);
    lcg_scan_refresh(tracer->scan, tracer->vm, tracer->catalog->helper);
    lcg_gate_leave(tracer->exit_duty);
}

/* In a call event, stack indices and upvalue indices are those of the called function. */
static NO_INLINE void follow_call(lua_State *L, uintptr_t code) {
    struct tracer *tracer = follower.tracer;
    if (code == follower.exit) {
        before_exit(tracer);
        return;
    }
    if (code == follower.load_c || code == follower.load_library) {
        follower.has_loaded = true;
        set_plain(NULL, NULL);
        return;
    }
    int index = code == follower.wrapped ? lua_upvalueindex(1) : 1;
    lua_State *next = lua_tothread(L, index);
    if (next && follower.count < MAX_HELD_THREADS && is_plain_and_suspended(next)) {
        lua_pushvalue(L, index);
        hold(tracer, L, next);
        set_plain(next, L);
    } else if (next && !lcg_vm_is_active(tracer->vm, next)) {
        take(follower.sampler, next);
        set_plain(NULL, NULL);
    }
}

static NO_INLINE void check_call_publicly(lua_State *L, lua_Debug *event) {
    lua_getinfo(L, "f", event);
    uintptr_t code = (uintptr_t)lua_tocfunction(L, -1);
    lua_pop(L, 1);
    if (code && matters(code)) {
        follow_call(L, code);
    }
}

ALWAYS_INLINE void check_call(lua_State *L, lua_Debug *event) {
    if (UNLIKELY(!follower.layout.called_function)) {
        check_call_publicly(L, event);
        return;
    }
    uintptr_t code = lcg_called_code(&follower.layout, L, event);
    if (UNLIKELY(matters(code))) {
        follow_call(L, code);
    }
}

/*
 * On Lua 5.4 lua_sethook visits every frame. Under a very deep stack that outlasts the interval,
 * and without a rest the program would run one instruction for each sample.
 */
static void disarm(lua_State *L) {
    enum { REST_FACTOR = 8, LONGEST_NANOSECONDS = 20000000 };
    uint64_t began = lcg_clock();
    follower.rests_until = UINT64_MAX;
    lua_sethook(L, on_event, LUA_MASKCALL, 0);
    uint64_t ended = lcg_clock();
    follower.rests_until = ended + REST_FACTOR * MIN(ended - began, LONGEST_NANOSECONDS);
}

static void handle(struct tracer *tracer, lua_State *L, lua_Debug *event) {
    bool is_away = lcg_thread_id() != follower.own_thread;
    atomic_store_explicit(&follower.is_away, is_away, memory_order_relaxed);
    if (is_away) {
        follower.sampler->doubts |= DOUBT_OTHER_THREAD;
        follower.ticks = 0;
    }
    if (follower.has_loaded) {
        follower.has_loaded = false;
        lcg_relays_intercept();
    }
    note_running(tracer, L);
    if (atomic_load_explicit(&follower.ticks, memory_order_relaxed) > 0) {
        lcg_take_sample(follower.sampler, L,
                        (struct moment){atomic_exchange(&follower.ticks, 0), STATE_INTERPRETER,
                                        .skips_top = event->event == LUA_HOOKCALL});
    }
    if (lcg_is_call_event(event)) {
        check_call(L, event);
    }
    if (is_away) { /* so that its return is noticed */
        set_plain(NULL, NULL);
    }
}

static NO_INLINE void on_any_event(lua_State *L, lua_Debug *event) {
    struct tracer *tracer = lcg_dispatch_find(L);
    if (!tracer || tracer != follower.tracer) {
        lcg_hooks_pass_on(L, event);
        return;
    }
    set_plain(L, NULL);
    /* Disarm first: a tick that comes in between then arms it again, and is not lost. */
    uint32_t settings = lcg_relays_settings();
    if (lua_gethookmask(L) != LUA_MASKCALL && lua_gethook(L) == on_event) {
        disarm(L);
        lcg_relays_repeat_setting(L, settings);
    }
    handle(tracer, L, event);
}

static void on_shared_event(void *data, lua_State *L, lua_Debug *event, enum shared_event kind) {
    const struct sampler *sampler = data;
    (void)kind;
    set_plain(NULL, NULL);
    atomic_store_explicit(&follower.shared_thread, L, memory_order_relaxed);
    handle(sampler->tracer, L, event);
}

static bool on_calm_event(lua_State *L, lua_Debug *event) {
    if (L != atomic_load_explicit(&follower.shared_thread, memory_order_relaxed) ||
        atomic_load_explicit(&follower.ticks, memory_order_relaxed) > 0) {
        return false;
    }
    if (lcg_is_call_event(event)) {
        check_call(L, event);
    }
    return true;
}

/* Mostly the plain thread has yielded, and this is its resumer. */
static NO_INLINE void on_call_elsewhere(lua_State *L, lua_Debug *event) {
    if (L != atomic_load_explicit(&follower.plain_resumer, memory_order_relaxed)) {
        on_any_event(L, event);
        return;
    }
    keep_only(follower.tracer, follower.count - 1);
    set_plain(L, follower.count > 1 ? follower.threads[follower.count - 2] : NULL);
    check_call(L, event);
}

/* This runs for every call. It makes only tail calls, and so needs no frame. */
static void on_event(lua_State *L, lua_Debug *event) {
    if (UNLIKELY(!lcg_is_call_event(event) ||
                 atomic_load_explicit(&follower.ticks, memory_order_relaxed) > 0)) {
        on_any_event(L, event);
    } else if (UNLIKELY(L != atomic_load_explicit(&follower.plain_thread, memory_order_relaxed))) {
        on_call_elsewhere(L, event);
    } else {
        check_call(L, event);
    }
}

static const char *obstacle(const struct vm *vm) {
    (void)vm;
    return lcg_ticker_is_available() ? NULL : "on this system only LuaJIT can be sampled";
}

static void check_hooks(struct sampler *sampler) {
    struct hooks *hooks = &sampler->tracer->hooks;
    for (uint32_t at = 0; at < follower.count; at++) {
        lcg_hooks_check(hooks, follower.threads[at]);
    }
    lcg_lookout_check(&hooks->lookout);
    sampler->doubts |= hooks->failed        ? DOUBT_OUT_OF_MEMORY
                       : hooks->missed_work ? DOUBT_HOOK_TAKEN
                                            : 0;
}

static void catch_up(struct sampler *sampler, bool may_abandon) {
    if (!may_abandon) {
        check_hooks(sampler);
    }
}

static bool start(struct sampler *sampler, lua_State *L, uint64_t interval, struct error *error) {
    struct tracer *tracer = sampler->tracer;
    struct resumers resumers;
    follower.ticks = follower.ticks_put_off = follower.count = 0;
    follower.rests_until = 0;
    follower.sampler = sampler;
    follower.layout = tracer->vm->layout;
    follower.resume = lcg_builtin_code(&tracer->vm->builtins, "coroutine.resume");
    follower.wrapped = lcg_builtin_code(&tracer->vm->builtins, "coroutine.wrap.resume");
    follower.exit = lcg_builtin_code(&tracer->vm->builtins, "os.exit");
    follower.load_c = lcg_builtin_code(&tracer->vm->builtins, "package.searchers.c");
    follower.load_library = lcg_builtin_code(&tracer->vm->builtins, "package.loadlib");
    follower.own_thread = lcg_thread_id();
    follower.is_away = false;
    follower.ticks_unhooked = 0;
    if (!lcg_ticker_start(interval, tick, error)) {
        return false;
    }
    lcg_hooks_begin(&tracer->hooks, L,
                    (struct hook_user){{on_event, LUA_MASKCALL, 0},
                                       on_shared_event,
                                       NULL,
                                       SHARED_PERIOD,
                                       sampler,
                                       on_calm_event});
    lcg_find_resumers(&resumers, tracer->vm, tracer->main_thread, L);
    for (uint32_t at = 0; at < resumers.count; at++) {
        take(sampler, resumers.threads[at]);
    }
    follower.tracer = tracer;
    return true;
}

static void stop(struct sampler *sampler, lua_State *L) {
    sampler->doubts |= lcg_ticker_stop() ? 0 : DOUBT_TICKS_TAKEN;
    follower.tracer = NULL;
    set_plain(NULL, NULL);
    struct hooks *hooks = &sampler->tracer->hooks;
    if (L) {
        check_hooks(sampler);
    }
    lcg_hooks_end(hooks, L);
    if (L) {
        for (uint32_t at = 0; at < follower.count; at++) {
            lcg_hooks_give_back(hooks, follower.threads[at]);
        }
        keep_only(sampler->tracer, 0);
        lcg_hooks_give_back(hooks, L);
    }
}

const struct trigger lcg_hook_trigger = {obstacle, start, catch_up, stop};
