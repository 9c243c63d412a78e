/* The part of the module "support.host" that has a meaning on Windows. Times are in seconds. */
#include <lauxlib.h>
#include <lua.h>
#include <lualib.h>

#ifdef _WIN32

#include <stdio.h>
#include <windows.h>

static double seconds(void) {
    LARGE_INTEGER now, rate;
    QueryPerformanceCounter(&now);
    QueryPerformanceFrequency(&rate);
    return (double)now.QuadPart / (double)rate.QuadPart;
}

/* cpu(): the clock that samples follow, which here is the wall clock. */
static int cpu(lua_State *L) {
    lua_pushnumber(L, seconds());
    return 1;
}

static int burn(lua_State *L) {
    for (double end = seconds() + luaL_checknumber(L, 1); seconds() < end;) {
    }
    return 0;
}

static int resume(lua_State *L) {
    lua_State *thread = lua_tothread(L, 1);
    lua_settop(L, 0);
    lua_resume(thread, 0);
    return 0;
}

static int sleep_for(lua_State *L) {
    Sleep((DWORD)(luaL_checknumber(L, 1) * 1000));
    return 0;
}

static int in_new_state(lua_State *L) {
    const char *source = luaL_checkstring(L, 1);
    lua_State *other = luaL_newstate();
    luaL_openlibs(other);
    (void)luaL_dostring(other, source);
    lua_pushstring(L, lua_tostring(other, -1));
    lua_close(other);
    return 1;
}

/* shell(file): starts it in the POSIX shell outside Wine, for which Windows cannot wait. */
static int shell(lua_State *L) {
    char line[MAX_PATH];
    STARTUPINFOA start = {.cb = sizeof start};
    PROCESS_INFORMATION child;
    snprintf(line, sizeof line, "sh %s", luaL_checkstring(L, 1));
    lua_pushboolean(
        L, CreateProcessA("Z:\\bin\\sh", line, NULL, NULL, FALSE, 0, NULL, NULL, &start, &child));
    return 1;
}

/* Lets a scenario that is skipped as a whole get as far as saying so. */
int luaopen_support_faults(lua_State *L) {
    (void)L;
    return 0;
}

int luaopen_support_host(lua_State *L) {
    static const luaL_Reg functions[] = {
        {"burn", burn},
        {"burn_in_kernel", sleep_for},
        {"sleep", sleep_for},
        {"resume", resume},
        {"now", cpu},
        {"cpu", cpu},
        {"in_new_state", in_new_state},
        {"shell", shell},
        {NULL, NULL},
    };
    luaL_newlib(L, functions);
    return 1;
}

#endif
