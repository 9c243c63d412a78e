/*
 * Any allocation on the Lua heap may run a finalizer, and that may start or stop a recording. So
 * each check comes after the last allocation, and nothing is carried over from before one.
 */
#include "module/steering.h"

struct profiler *lcg_if_running(lua_State *L) {
    struct profiler *profiler = lcg_profiler_find(L);
    return lcg_profiler_current(profiler) ? profiler : NULL;
}

static void check_not_busy(lua_State *L, const char *action) {
    const char *why = lcg_profiler_why_busy(lcg_profiler_find(L));
    if (why) {
        lcg_raise(L, lua_pushfstring(L, BUSY_FORMAT, action, why));
    }
}

struct profiler *lcg_check_running(lua_State *L, const char *action) {
    check_not_busy(L, action);
    if (!lcg_if_running(L)) {
        lcg_raise(L, lua_pushfstring(L, NOT_STARTED_FORMAT, action));
    }
    return lcg_if_running(L);
}

void lcg_check_idle(lua_State *L) {
    if (lcg_if_running(L)) {
        lcg_raise(L, ALREADY_STARTED);
    }
    check_not_busy(L, "start");
}

bool lcg_try_to_start(lua_State *L, const struct options *options, int table, struct error *error) {
    int top = lua_gettop(L);
    lcg_profiler_prepare_start(L, options, table);
    struct profiler *profiler = lcg_holder_profiler(L);
    lcg_check_idle(L);
    bool ok = lcg_profiler_start(profiler, L, options, error);
    lua_settop(L, top);
    return ok;
}

void lcg_start(lua_State *L, const struct options *options, int table) {
    struct error error;
    if (!lcg_try_to_start(L, options, table, &error)) {
        luaL_error(L, "callgrind cannot start: %s", error.message);
    }
}
