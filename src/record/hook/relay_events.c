/*
 * An event of a relay goes through three steps: `follow` keeps the program's countdown,
 * `serve_recorder` passes it to the recorder, and if it is due, the program's hook gets it.
 * `reclaim` then takes the thread back, whatever that hook has done to it.
 */
#include "record/hook/relay_events.h"

#include "record/hook/shared_hook.h"

static bool is_wanted(struct hook own, const lua_Debug *event) {
    return own.mask & 1 << (event->event <= LUA_HOOKCOUNT ? event->event : VM_TAIL_CALL_HOOK);
}

static void call_if_wanted(struct hook own, lua_State *L, lua_Debug *event) {
    if (is_wanted(own, event)) {
        own.function(L, event);
    }
}

/* Whether it is the call or the return of the first function of a coroutine. */
static bool is_outermost(const struct hooks *hooks, lua_State *L, const lua_Debug *event) {
    lua_Debug caller;
    lcg_copy_frame(&caller, event);
    return L != hooks->main_thread && !lcg_vm_caller(hooks->vm, L, 1, &caller);
}

/*
 * A coroutine that has inherited a relay may lie at the address of a dead one, whose countdown it
 * must not get. A new thread's countdown is its whole count. That of one which is used again is
 * not, and with a count of 1 it has to be marked as the thread falls idle.
 */
static void follow_lifetime(const struct hooks *hooks, struct shared_hook *shared, lua_State *L,
                            const lua_Debug *event, bool was_idle, bool is_used) {
    if (!lcg_hook_counts(shared->own) || !lcg_hook_fields_proved() ||
        !lcg_vm_hooks_each_thread(hooks->vm)) {
        return;
    }
    if (event->event != LUA_HOOKCALL) {
        if (was_idle || (event->event == LUA_HOOKRET && is_outermost(hooks, L, event))) {
            lcg_shared_hook_mark_idle(shared, L);
        }
    } else if (!is_used && is_outermost(hooks, L, event)) {
        shared->left = shared->own.count;
        lcg_shared_hook_rearm(hooks, shared, L);
    }
}

/* The thread itself is the tracer's key. */
ALWAYS_INLINE const void *shortcut_key(lua_State *L) {
    return (const char *)L + 1;
}

/* From now on the thread's calls and returns concern neither the program nor its countdown. */
static void allow_fast_events(struct hooks *hooks, struct shared_hook *shared, lua_State *L) {
    if (hooks->user.on_fast_event && shared->period != IDLE_PERIOD &&
        !shared->yields.is_suspended) {
        hooks->fast = shared;
        lcg_shortcut_take(&hooks->shortcut, shortcut_key(L), hooks);
    }
}

/* The sampler would charge the cost of a slow call event to the functions that make many calls. */
ALWAYS_INLINE bool pass_quickly(lua_State *L, lua_Debug *event, struct relay relay) {
    const struct hooks *hooks = lcg_shortcut_find(shortcut_key(L));
    if (!hooks || relay.is_fresh || event->event == LUA_HOOKCOUNT) {
        return false;
    }
    struct shared_hook *shared = hooks->fast;
    if (!shared || shared->relay != relay.number || is_wanted(shared->own, event) ||
        is_outermost(hooks, L, event)) {
        return false;
    }
    if (lcg_is_call_event(event)) {
        lcg_hook_yields_note_call(&shared->yields, event);
    }
    return hooks->user.on_fast_event(hooks->user.data, L, event);
}

/* The program's hook has returned, and may have changed the hook, or stopped and started. */
static void reclaim(struct hooks *hooks, lua_State *L, const lua_Debug *event, bool was_idle) {
    uint32_t settings = lcg_relays_settings();
    lua_Hook function = lua_gethook(L);
    struct relay relay = lcg_relay_of(function);
    struct shared_hook *shared = NULL;
    if (relay.number != NONE && (shared = lcg_shared_hook_of(hooks, L))) {
        lcg_shared_hook_catch_up(shared, L, relay, false);
        lcg_shared_hook_rearm(hooks, shared, L);
    } else if (!lcg_is_our_hook(function)) {
        shared = lcg_shared_hook_adopt(hooks, L);
    }
    hooks->in_hook_of = NULL; /* only now, or a tick could find the thread without our hook */
    if (shared && was_idle) {
        lcg_shared_hook_mark_idle(shared, L);
    }
    if (shared && lua_status(L) == LUA_YIELD) {
        lcg_hook_yields_note_yield(&shared->yields, event);
    }
    if (!lcg_relays_repeat_setting(L, settings) && shared) {
        allow_fast_events(hooks, shared, L);
    }
    if (hooks->user.after_programs_hook) {
        hooks->user.after_programs_hook(hooks->user.data, L);
    }
}

/* Gives the event to the recorder. False if the thread has left this relay meanwhile. */
static bool serve_recorder(struct hooks *hooks, struct shared_hook *shared, lua_State *L,
                           lua_Debug *event, bool after_gap) {
    const struct hook_user *user = &hooks->user;
    lua_Hook function = lua_gethook(L);
    bool at_count = event->event == LUA_HOOKCOUNT;
    bool is_alone =
        !shared->own.mask && !after_gap && (at_count || !(user->alone.mask & LUA_MASKCOUNT));
    /* A hook that learns its line from line events has to begin at the next instruction. */
    if (is_alone && !(user->alone.mask & LUA_MASKLINE)) {
        lcg_hooks_set_alone(hooks, L);
        user->alone.function(L, event);
        return false;
    }
    if (at_count &&
        lcg_relay_of(function).is_fresh) { /* as the recorder's own hook would find it */
        lcg_write_hook(L, lcg_hook_of(L), 1);
    }
    if (event->event != LUA_HOOKLINE || after_gap) {
        user->on_shared(user->data, L, event,
                        after_gap  ? SHARED_AFTER_GAP
                        : is_alone ? SHARED_LAST
                                   : SHARED_USUAL);
    }
    if (lua_gethook(L) != function) {
        return false;
    }
    if (is_alone && hooks->in_use) {
        lcg_hooks_set_alone(hooks, L);
    }
    return !(is_alone && hooks->in_use);
}

/* Whether LuaJIT would not have sent this event but for the ones that we ask for. */
static bool is_our_doing(struct hooks *hooks, const struct shared_hook *shared, lua_State *L,
                         const lua_Debug *event) {
    int mask = shared->own.mask;
    if (event->event == LUA_HOOKRET) { /* It looks for a return only when it counts or has lines. */
        return (mask & (LUA_MASKCOUNT | LUA_MASKLINE)) == LUA_MASKCOUNT &&
               shared->left != shared->own.count;
    }
    if ((mask & (LUA_MASKLINE | LUA_MASKCALL)) != LUA_MASKLINE) {
        hooks->line_repeats.count = 0;
        return false;
    }
    if (event->event == LUA_HOOKCOUNT) {
        lcg_line_repeats_follow(&hooks->line_repeats, &hooks->vm->layout, L, event);
    }
    return event->event == LUA_HOOKLINE && hooks->line_repeats.is_repeat;
}

/* Keeps the program's countdown, and returns whether the event is one for its hook. */
static bool follow(struct hooks *hooks, struct shared_hook *shared, lua_State *L,
                   const lua_Debug *event, struct relay relay) {
    bool at_count = event->event == LUA_HOOKCOUNT;
    int instructions = at_count && !relay.is_fresh ? shared->period : at_count;
    lcg_shared_hook_catch_up(shared, L, relay, at_count);
    lcg_hook_yields_follow(&shared->yields, L, event, instructions);
    lcg_relay_note_count(shared->relay, shared->own.count);

    bool is_due = at_count ? lcg_hook_counts(shared->own) && shared->left <= 0
                           : is_wanted(shared->own, event);
    if (hooks && hooks->vm->luajit && is_our_doing(hooks, shared, L, event)) {
        is_due = false;
    }
    if (at_count && shared->left <= 0) {
        is_due &= !lcg_hook_yields_skip_count(&shared->yields, event);
        shared->left = shared->own.count;
    }
    return is_due;
}

static NO_INLINE void handle(lua_State *L, lua_Debug *event, struct relay called) {
    uint32_t settings = lcg_relays_settings();
    struct relay relay = lcg_relay_of(lua_gethook(L));
    if (relay.number != called.number && !relay.is_fresh) {
        /* Another tool's hook had found ours, and is calling it. */
        call_if_wanted(lcg_relayed_hook(called.number), L, event);
        return;
    }
    struct hooks *hooks = lcg_hooks_find(L);
    struct shared_hook *shared = hooks ? lcg_shared_hook_of(hooks, L) : NULL, spare = {0};
    shared = shared ? shared : &spare;
    if (lcg_hook_yields_repeats_call(&shared->yields, event)) {
        call_if_wanted(lcg_programs_hook(L), L, event);
        return;
    }
    bool after_gap = shared->loan == LOAN_MASK && hooks && !hooks->vm->luajit;
    bool is_used = !relay.is_fresh && lcg_hook_countdown(L) != lua_gethookcount(L);
    bool was_idle = is_used && shared->period == IDLE_PERIOD;
    /* A call or a return leaves the countdown running, or code full of them would never count. */
    bool keeps_counting = event->event != LUA_HOOKCOUNT && !relay.is_fresh &&
                          shared->relay == relay.number && shared->loan == LOAN_NONE &&
                          shared->period > 0 && shared->period != IDLE_PERIOD;
    bool is_due = follow(hooks, shared, L, event, relay);
    struct hook own = shared->own;
    if (hooks && own.mask) {
        atomic_store_explicit(&hooks->program_has_hooks, true, memory_order_relaxed);
    }

    bool is_shared = hooks && hooks->in_use && shared != &spare;
    if (is_shared && !serve_recorder(hooks, shared, L, event, after_gap)) {
        is_shared = false;
    } else if (is_shared && hooks->in_use) {
        shared = lcg_shared_hook_of(hooks, L); /* The recorder may have hooked other threads. */
        if (!keeps_counting || hooks->user.period == 1) {
            lcg_shared_hook_rearm(hooks, shared, L);
        }
        follow_lifetime(hooks, shared, L, event, was_idle, is_used);
    } else {
        lcg_shared_hook_restore(hooks, is_shared ? lcg_shared_hook_of(hooks, L) : shared, L);
        is_shared = false;
    }
    bool is_idle = is_shared && shared->period == IDLE_PERIOD;
    if (is_shared && is_due) {
        hooks->in_hook_of = L;
        lcg_shared_hook_lend(hooks, shared, L);
    } else if (is_shared) {
        hooks->in_hook_of = hooks->in_hook_of == L ? NULL : hooks->in_hook_of; /* after an error */
        allow_fast_events(hooks, shared, L);
    }
    if (!lcg_relays_repeat_setting(L, settings) && is_due) {
        own.function(L, event); /* which may raise an error, or yield */
        if (is_shared && hooks->in_use) {
            reclaim(hooks, L, event, is_idle);
        }
    }
}

void lcg_on_relay_event(lua_State *L, lua_Debug *event, struct relay relay) {
    if (!pass_quickly(L, event, relay)) {
        handle(L, event, relay);
    }
}
