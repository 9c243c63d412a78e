/* Calls the library's own sethook and gethook, and puts a relay around what they touch. */
#include "record/hook/debug_hooks.h"

#include "record/hook/shared_hook.h"

/* The thread that a function of the debug library acts on. */
static lua_State *target_of(lua_State *L) {
    return lua_isthread(L, 1) ? lua_tothread(L, 1) : L;
}

/* As the library does. An error from inside it would leave `being_set` behind. */
static void check_arguments(lua_State *L) {
    int before = lua_isthread(L, 1);
    if (!lua_isnoneornil(L, before + 1)) {
        luaL_checkstring(L, before + 2);
        luaL_checktype(L, before + 1, LUA_TFUNCTION);
        luaL_optinteger(L, before + 3, 0);
    }
}

int lcg_hooks_call_sethook(struct hooks *hooks, lua_State *L, lua_CFunction sethook) {
    check_arguments(L);
    lcg_hooks_end_showing(hooks);
    lua_State *thread = target_of(L);
    int countdown = lcg_hook_countdown(thread);
    struct relay relay = lcg_relay_of(lua_gethook(thread));
    struct shared_hook *shared = relay.number == NONE ? NULL : lcg_shared_hook_of(hooks, thread);
    bool is_in_hook = shared && shared->loan == LOAN_COUNTDOWN && thread == L;
    hooks->being_set = thread;
    int results = sethook(L);
    if (lcg_programs_hook(thread).mask) {
        hooks->program_has_hooks = true;
    }
    bool must_adopt = hooks->in_use && !lcg_is_our_hook(lua_gethook(thread));
    struct shared_hook *adopted = must_adopt ? lcg_shared_hook_adopt(hooks, thread) : NULL;
    hooks->being_set = NULL; /* only now, or a tick could adopt the hook too, and spoil its count */
    if (adopted && is_in_hook) {
        lcg_shared_hook_lend(hooks, adopted, L);
    } else if (adopted && hooks->vm->luajit && relay.number == NONE) {
        /* In a finalizer, the tracer may be in the middle of a run. */
        lcg_write_hook(thread, lcg_hook_of(thread), countdown);
    }
    return results;
}

static void push_mask(lua_State *L, int mask) {
    lua_pushfstring(L, "%s%s%s", mask & LUA_MASKCALL ? "c" : "", mask & LUA_MASKRET ? "r" : "",
                    mask & LUA_MASKLINE ? "l" : "");
}

static struct hook own_hook_of(struct hooks *hooks, lua_State *thread) {
    struct relay relay = lcg_relay_of(lua_gethook(thread));
    const struct shared_hook *shared =
        relay.number == NONE ? NULL : lcg_shared_hook_of(hooks, thread);
    return shared && shared->period && shared->relay == relay.number && !relay.is_fresh
               ? shared->own
               : lcg_programs_hook(thread);
}

/*
 * Only the library can find the Lua function behind its hook, so the thread shows it that hook,
 * with no events. False if a finalizer has used the hooks meanwhile, which ends the showing.
 */
static bool call_while_showing(struct hooks *hooks, lua_State *L, lua_State *thread,
                               struct hook own, int arguments) {
    hooks->settings_before_showing = lcg_relays_settings();
    hooks->shown[0] = (struct saved_hook){L, lcg_hook_of(L), lcg_hook_countdown(L)};
    hooks->shown[1] = (struct saved_hook){thread, lcg_hook_of(thread), lcg_hook_countdown(thread)};
    hooks->is_showing = true;
    lcg_write_hook(L, (struct hook){0}, 0);
    lcg_write_hook(thread, (struct hook){own.function, own.mask ? LUA_MASKCOUNT : 0, INT_MAX},
                   INT_MAX);
    int status = lua_pcall(L, arguments, LUA_MULTRET, 0);
    bool was_shown = hooks->is_showing;
    lcg_hooks_end_showing(hooks);
    if (status != 0) {
        lua_error(L);
    }
    return was_shown;
}

int lcg_hooks_call_gethook(struct hooks *hooks, lua_State *L, lua_CFunction gethook) {
    enum { MAX_TRIES = 100 };
    lua_State *thread = target_of(L);
    int arguments = lua_isthread(L, 1), results = 0;
    struct hook own = {0};
    for (int tries = 0; !results; tries++) {
        lua_settop(L, arguments);
        lua_pushcfunction(L, gethook);
        if (arguments) {
            lua_pushvalue(L, 1);
        }
        lcg_hooks_end_showing(hooks);
        own = own_hook_of(hooks, thread);
        if (!lcg_is_our_hook(lua_gethook(thread))) {
            results = gethook(L);
            results = lcg_is_our_hook(lua_gethook(thread)) ? 0 : results; /* as a tick may do */
        } else if (call_while_showing(hooks, L, thread, own, arguments) || tries == MAX_TRIES) {
            results = lua_gettop(L) - arguments;
        }
    }
    if (results > 1) { /* From Lua 5.4 on, no hook is one result. */
        lua_pop(L, 2);
        push_mask(L, own.mask);
        lua_pushinteger(L, own.count);
    }
    return results;
}
