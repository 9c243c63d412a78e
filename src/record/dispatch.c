#include "record/dispatch.h"

#include "os/signals.h"
#include "record/threads.h"

struct shortcut lcg_shortcuts[SHORTCUT_COUNT];

void lcg_dispatch_register(lua_State *L, struct tracer *tracer) {
    lua_pushlightuserdata(L, lcg_shortcuts);
    if (tracer) {
        lua_pushlightuserdata(L, tracer);
    } else {
        lua_pushnil(L);
    }
    lua_rawset(L, LUA_REGISTRYINDEX);
}

void lcg_dispatch_drop_shortcut(struct tracer *tracer) {
    if (tracer->shortcut) {
        atomic_store_explicit(&tracer->shortcut->key, NULL, memory_order_release);
        tracer->shortcut = NULL;
    }
}

static void take_shortcut(struct tracer *tracer, const void *key) {
    struct shortcut *shortcut = lcg_shortcut_of(key);
    const void *nothing = NULL;
    lcg_dispatch_drop_shortcut(tracer);
    if (atomic_compare_exchange_strong_explicit(&shortcut->key, &nothing, key, memory_order_acquire,
                                                memory_order_relaxed)) {
        shortcut->tracer = tracer;
        tracer->shortcut = shortcut;
    }
}

/* Each thread then gets rid of our hook at its next event. */
static void stand_down(struct tracer *tracer, lua_State *L) {
    lcg_dispatch_drop_shortcut(tracer);
    if (tracer->owes_jit) {
        if (lcg_jit_set(tracer->vm, L, tracer->jit_wanted)) {
            return; /* Lua had no memory, and we try again. */
        }
        tracer->owes_jit = tracer->holds_jit = false;
    }
    if (tracer->hooks.user.data == tracer) {
        lcg_hooks_end(&tracer->hooks, L);
    }
}

struct tracer *lcg_dispatch_find(lua_State *L) {
    lua_pushlightuserdata(L, lcg_shortcuts);
    lua_rawget(L, LUA_REGISTRYINDEX);
    struct tracer *tracer = lua_touserdata(L, -1);
    lua_pop(L, 1);
    return tracer;
}

void lcg_dispatch_begin_event(struct tracer *tracer) {
    if (UNLIKELY(!lcg_event_begin(&tracer->gate))) {
        lcg_event_end(&tracer->gate);
        lcg_signals_at_safe_point();
        lcg_gate_wait(tracer->exit_duty);
    }
}

bool lcg_dispatch_shared(struct tracer *tracer, lua_State *L, lua_Debug *event,
                         const struct counting *counting) {
    lcg_dispatch_begin_event(tracer);
    lcg_dispatch_drop_shortcut(tracer);
    bool goes_on = tracer->on && !lcg_tracing_has_ended(tracer);
    if (goes_on && (tracer->running != L || tracer->counting != counting)) {
        tracer->counting->settle(tracer, tracer->running != L ? L : NULL);
        tracer->counting = counting;
        goes_on = tracer->running == L || lcg_threads_switch(tracer, L, event);
    }
    if (!goes_on || tracer->stack.failed) {
        stand_down(tracer, L);
        lcg_event_end(&tracer->gate);
        return false;
    }
    return true;
}

struct tracer *lcg_dispatch(lua_State *L, lua_Debug *event, const struct counting *counting,
                            const void *key) {
    struct tracer *tracer = lcg_dispatch_find(L);
    lua_Hook hook = counting->hook.function;
    /* The hook may be left over from an earlier recording, or be called by another tool's. */
    if (!tracer || !tracer->hooks.in_use || tracer->hooks.user.alone.function != hook ||
        lua_gethook(L) != hook || !lcg_dispatch_shared(tracer, L, event, counting)) {
        if (tracer) {
            lcg_event_end(&tracer->gate);
        }
        lcg_hooks_pass_on(L, event);
        return NULL;
    }
    take_shortcut(tracer, key);
    return tracer;
}
