/*
 * usage: server resume|pcall HANDLER. Runs s.lua, and then its global HANDLER five times, with a
 * wait after each. A coroutine that has yielded goes on, and it is older than what `begin` starts.
 */
#include <lauxlib.h>
#include <lualib.h>
#include <poll.h>
#include <string.h>

static int say(lua_State *L) {
    poll(NULL, 0, (int)luaL_optinteger(L, 1, 0));
    return 0;
}

static int park(lua_State *L) {
    return lua_yield(L, 0);
}

static int fail(lua_State *L) {
    return luaL_error(L, "on purpose");
}

static void resume(lua_State *L, lua_State *thread) {
#if LUA_VERSION_NUM == 501
    (void)L;
    lua_resume(thread, 0);
#elif LUA_VERSION_NUM < 504
    lua_resume(thread, L, 0);
#else
    lua_resume(thread, L, 0, &(int){0});
#endif
}

static lua_State *new_request(lua_State *L, const char *handler) {
    lua_State *thread = lua_newthread(L);
    lua_getglobal(thread, handler);
    return thread;
}

int main(int argc, char **argv) {
    lua_State *L = luaL_newstate();
    luaL_openlibs(L);
    lua_register(L, "say", say);
    lua_register(L, "park", park);
    lua_register(L, "fail", fail);
    if (argc != 3 || luaL_dofile(L, "s.lua")) {
        return 2;
    }
    lua_State *thread = new_request(L, argv[2]);
    int failed = luaL_dostring(L, "begin()");
    for (int request = 0; request < 5; request++) {
        if (strcmp(argv[1], "pcall") == 0) {
            lua_getglobal(L, argv[2]);
            lua_pop(L, lua_pcall(L, 0, 0, 0) != 0);
        } else {
            resume(L, thread);
            thread = lua_status(thread) == LUA_YIELD ? thread : new_request(L, argv[2]);
        }
        poll(NULL, 0, 40);
    }
    failed |= luaL_dostring(L, "finish()");
    lua_close(L);
    return failed;
}
