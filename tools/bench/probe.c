/* What the benchmarks need and Lua lacks: an empty C hook as a yardstick, and peak memory. */
#include <limits.h>
#include <sys/resource.h>

#include <lua.h>

static void empty_hook(lua_State *L, lua_Debug *ar) {
    (void)L;
    (void)ar;
}

static int hook(lua_State *L) {
    lua_sethook(L, empty_hook, LUA_MASKCALL | LUA_MASKRET | LUA_MASKLINE | LUA_MASKCOUNT, INT_MAX);
    return 0;
}

static int unhook(lua_State *L) {
    lua_sethook(L, NULL, 0, 0);
    return 0;
}

/* LuaJIT compiles no call of it, and stitches a trace to its return. */
static int arguments(lua_State *L) {
    lua_pushinteger(L, lua_gettop(L));
    return 1;
}

static int peak_kilobytes(lua_State *L) {
    struct rusage usage = {0};
    getrusage(RUSAGE_SELF, &usage);
#ifdef __APPLE__
    usage.ru_maxrss /= 1024;
#endif
    lua_pushinteger(L, usage.ru_maxrss);
    return 1;
}

__attribute__((visibility("default"))) int luaopen_probe(lua_State *L);

int luaopen_probe(lua_State *L) {
    lua_newtable(L);
    lua_pushcfunction(L, hook);
    lua_setfield(L, -2, "hook");
    lua_pushcfunction(L, unhook);
    lua_setfield(L, -2, "unhook");
    lua_pushcfunction(L, arguments);
    lua_setfield(L, -2, "arguments");
    lua_pushcfunction(L, peak_kilobytes);
    lua_setfield(L, -2, "peak_kilobytes");
    return 1;
}
