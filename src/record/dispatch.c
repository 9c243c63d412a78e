#include "record/dispatch.h"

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

/* The key is changed and not cleared, so that a shortcut stays its holder's. */
void lcg_dispatch_block_shortcuts(void) {
    for (int at = 0; at < SHORTCUT_COUNT; at++) {
        const void *key = atomic_load(&lcg_shortcuts[at].key);
        if (key) {
            atomic_compare_exchange_strong(&lcg_shortcuts[at].key, &key, lcg_shortcuts);
        }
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

/* A coroutine keeps our hook until it next runs, and LuaJIT's compiler may still be owed. */
static void stand_down(struct tracer *tracer, lua_State *L, lua_Debug *event) {
    if (tracer->jit_unsure && !tracer->on) {
        tracer->jit_unsure = lcg_jit_set(tracer->vm, L, tracer->jit_wanted) != NULL;
    }
    lcg_hooks_select(&tracer->hooks, L);
    if (!tracer->jit_unsure || tracer->on) { /* or else Lua had no memory, and we try again */
        lcg_hooks_give_back(&tracer->hooks, L);
    }
    lcg_hooks_forward(&tracer->hooks, L, event);
}

struct tracer *lcg_dispatch_find(lua_State *L) {
    lua_pushlightuserdata(L, lcg_shortcuts);
    lua_rawget(L, LUA_REGISTRYINDEX);
    struct tracer *tracer = lua_touserdata(L, -1);
    lua_pop(L, 1);
    return tracer;
}

struct tracer *lcg_dispatch(lua_State *L, lua_Debug *event, const struct counting *counting,
                            const void *key) {
    struct tracer *tracer = lcg_dispatch_find(L);
    if (!tracer) {
        lua_sethook(L, NULL, 0, 0);
        return NULL;
    }
    lcg_gate_pass(tracer->exit_duty);
    if (tracer->on && !tracer->stack.failed && tracer->running != L) {
        if (counting->hook.function != tracer->hooks.ours.function &&
            counting->hook.function != tracer->hooks.chaining.function) {
            /* The hook is left over from a recording that counted in another way. */
            lcg_hooks_take(&tracer->hooks, L);
            if (lua_gethook(L) != counting->hook.function) {
                lua_gethook(L)(L, event);
            }
            return NULL;
        }
        tracer->counting->settle(tracer, L);
        tracer->counting = counting;
        lcg_threads_switch(tracer, L, event);
    }
    if (!tracer->on || tracer->stack.failed) {
        lcg_dispatch_drop_shortcut(tracer);
        stand_down(tracer, L, event);
        return NULL;
    }
    take_shortcut(tracer, key);
    return tracer;
}
