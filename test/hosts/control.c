/* Recordings that C and Lua share, and calls from a C function that Lua has called. */
#include "host.h"

static const char source[] = WORK "function outer() inside() work(5) end\n";

static int inside(lua_State *L) {
    lua_pushinteger(L, 7);
    if (!lua_callgrind_running(L)) {
        start(L, "from-c", NULL);
    }
    OK(lua_callgrind_preload(L));
    call(L, "work", 1);
    OK(lua_callgrind_pause(L));
    call(L, "work", 100);
    OK(lua_callgrind_resume(L));
    call(L, "work", 2);
    CHECK(total(L, NULL) > 0);
    CHECK(lua_gettop(L) == 1 && lua_tointeger(L, 1) == 7);
    return 0;
}

static void stop(lua_State *L, const char *file) {
    char *path;
    OK(lua_callgrind_stop(L, &path));
    CHECK(strcmp(path, file) == 0);
    free(path);
}

int main(void) {
    lua_State *L = prepare(luaL_newstate(), source);
    lua_register(L, "inside", inside);
    OK(lua_callgrind_preload(L));
    run(L, "package.cpath = '' callgrind = require 'callgrind'");

    run(L, "callgrind.start 'from-lua'");
    call(L, "outer", 0);
    stop(L, "from-lua");
    run(L, "assert(not callgrind.running())");
    call(L, "outer", 0);
    stop(L, "from-c");

    uint64_t expected = count_call(L, "work", 10);
    start(L, "idle", NULL);
    call(L, "work", 10);
    OK(lua_callgrind_dump(L, NULL));
    EQUAL(rename("idle", "dumped"), 0);
    OK(lua_callgrind_pause(L));
    run(L, "assert(callgrind.running())");
    OK(lua_callgrind_resume(L));
    call(L, "work", 10);
    OK(lua_callgrind_stop(L, NULL));
    EQUAL(total(L, "Instructions"), 2 * expected);
    run(L, "return callgrind.last():total()");
    EQUAL(lua_tointeger(L, -1), 2 * expected);
    lua_close(L);
    return 0;
}
