/* Makes the call between a start and a stop, and suspends an owner's recording meanwhile. */
#include "module/measure.h"

#include "module/lua_options.h"
#include "module/profile_object.h"
#include "module/steering.h"

/* Makes room for calls, so that a function that allocates nothing is not charged for that. */
static int warm_up(lua_State *L) { /* NOLINT(misc-no-recursion) */
    enum { SLOTS = 400 };
    lua_Integer levels = lua_tointeger(L, 1);
    lua_checkstack(L, SLOTS);
    if (levels > 0) {
        lua_pushvalue(L, 2);
        lua_pushinteger(L, levels - 1);
        lua_pushvalue(L, 2);
        lua_call(L, 2, 0);
    }
    return 0;
}

static bool is_callable(lua_State *L, int index) {
    bool has_call = luaL_getmetafield(L, index, "__call");
    lua_pop(L, has_call);
    return has_call || lua_isfunction(L, index);
}

static int measure_now(lua_State *L) {
    enum { OPTIONS = 1, FUNCTION, WARM_LEVELS = 24 };
    lcg_check_idle(L);
    if (lua_gettop(L) == 0 || is_callable(L, 1) || !(lua_istable(L, 1) || lua_isnil(L, 1))) {
        lua_pushnil(L);
        lua_insert(L, OPTIONS);
    }
    struct options options = lcg_read_measure_options(L, OPTIONS);
    if (lua_gettop(L) < FUNCTION || !is_callable(L, FUNCTION)) {
        luaL_error(L, "callgrind.measure needs a function, not %s", luaL_typename(L, FUNCTION));
    }
    lcg_holder_profiler(L); /* made before the warm-up, as making it may shrink the stack */
    if (options.events & 1 << COUNTER_ALLOCATED) {
        lua_pushcfunction(L, warm_up);
        lua_pushinteger(L, WARM_LEVELS);
        lua_pushvalue(L, -2);
        lua_pop(L, lua_pcall(L, 2, 0, 0) != 0);
    }
    lcg_start(L, &options, OPTIONS);
    int status = lua_pcall(L, lua_gettop(L) - FUNCTION, LUA_MULTRET, 0);
    struct profiler *profiler = lcg_holder_profiler(L);
    struct error error;
    bool ok = !lcg_profiler_current(profiler) || lcg_profiler_stop(profiler, L, &error);
    lcg_holder(L)->stop_ignored = false;
    if (status != 0) {
        return lua_error(L);
    }
    if (!ok) {
        luaL_error(L, "callgrind cannot measure: %s", error.message);
    }
    luaL_checkstack(L, LUA_MINSTACK, NULL); /* which runs no finalizer */
    lcg_push_profile(L, lcg_profiler_last(profiler));
    lua_replace(L, OPTIONS);
    return lua_gettop(L);
}

/* A program cannot know that a command or a key is recording it, so that must not be an error. */
int lcg_measure(lua_State *L) {
    if (!lcg_holder(L)->owner) {
        return measure_now(L);
    }
    lua_pushcfunction(L, measure_now);
    struct profiler *profiler = lcg_if_running(L);
    if (!profiler || lcg_profiler_current(profiler) != lcg_profiler_owned(profiler) ||
        lcg_profiler_why_busy(profiler)) {
        lua_pop(L, 1);
        return measure_now(L);
    }
    lua_insert(L, 1);
    if (!lcg_profiler_hide(profiler, measure_now)) {
        return lcg_raise(L, OUT_OF_MEMORY);
    }
    lcg_profiler_suspend(profiler, L);
    int status = lua_pcall(L, lua_gettop(L) - 1, LUA_MULTRET, 0);
    if (lcg_profiler_find(L)) {
        lcg_profiler_continue(profiler, L);
    }
    return status == 0 ? lua_gettop(L) : lua_error(L);
}
