/* Errors that come straight to the host as LuaJIT records a trace, each followed by a call of C. */
#include "host.h"

enum { ROUNDS = 1000 };

static const char *const FAILING[] = {
    "assert(x, 'bad input')",
    "return x < {}",
    "local x = math.floor({}) return x",
    "inner = inner or function(y) assert(y) end coroutine.wrap(inner)(x)",
};

static int nothing(lua_State *L) {
    (void)L;
    return 0;
}

static int resume(lua_State *thread) {
#if LUA_VERSION_NUM == 501
    return lua_resume(thread, 1);
#elif LUA_VERSION_NUM < 504
    return lua_resume(thread, NULL, 1);
#else
    return lua_resume(thread, NULL, 1, &(int){0});
#endif
}

enum way { BY_PCALL, BY_RESUME, BY_LUAS_PCALL, WAYS };

static void fail_often(lua_State *L, const char *source, enum way way) {
    run(L, lua_pushfstring(L, "function failing(x) %s end", source));
    for (int round = 0; round < ROUNDS; round++) {
        lua_settop(L, 0);
        lua_State *thread = way == BY_RESUME ? lua_newthread(L) : L;
        if (way == BY_LUAS_PCALL) {
            lua_getglobal(L, "pcall");
        }
        lua_getglobal(thread, "failing");
        lua_pushboolean(thread, 0);
        int status = way == BY_RESUME ? resume(thread) : lua_pcall(L, lua_gettop(L) - 1, 1, 0);
        CHECK(way == BY_LUAS_PCALL ? !lua_toboolean(L, -1) : status == LUA_ERRRUN);
        lua_pushcfunction(L, nothing);
        EQUAL(lua_pcall(L, 0, 0, 0), 0);
    }
}

static void fail_in_each_way(lua_State *L) {
    for (size_t at = 0; at < sizeof FAILING / sizeof *FAILING; at++) {
        for (enum way way = 0; way < WAYS; way++) {
            run(L, "if jit then jit.flush() end");
            fail_often(L, FAILING[at], way);
        }
    }
}

int main(void) {
    lua_State *L = prepare(luaL_newstate(), "if jit then jit.on() end");
    lua_callgrind_options *options = lua_callgrind_options_new();
    OK(lua_callgrind_set_string(options, "mode", "sample"));
    OK(lua_callgrind_set_boolean(options, "accumulate", 1));
    OK(lua_callgrind_set_boolean(options, "file", 0));
    OK(lua_callgrind_start(L, options));
    lua_callgrind_options_free(options);
    fail_in_each_way(L);
    OK(lua_callgrind_stop(L, NULL));
    fail_in_each_way(L);
    lua_close(L);
    return 0;
}
