/* Runs a probe's Lua code in the scratch state, under a hook if it needs one. */
#include "vm/private/probe.h"

void lcg_probe_load(lua_State *scratch, const char *source) {
    if (luaL_loadstring(scratch, source) != 0) {
        lua_error(scratch);
    }
}

void lcg_probe_run(lua_State *scratch, const char *source, int results) {
    lua_settop(scratch, 0);
    lcg_probe_load(scratch, source);
    lua_call(scratch, 0, results);
}

bool lcg_probe_call(lua_State *scratch, int arguments, int handler, void *data, lua_Hook hook,
                    int mask) {
    lua_pushlightuserdata(scratch, data);
    lua_setfield(scratch, LUA_REGISTRYINDEX, "probe");
    lua_sethook(scratch, hook, mask, 1);
    int status = lua_pcall(scratch, arguments, 0, handler);
    lua_sethook(scratch, NULL, 0, 0);
    return status == 0;
}

void *lcg_probe_data(lua_State *scratch) {
    lua_getfield(scratch, LUA_REGISTRYINDEX, "probe");
    void *data = lua_touserdata(scratch, -1);
    lua_pop(scratch, 1);
    return data;
}
