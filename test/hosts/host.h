/* What the test hosts share. A host passes by ending with status 0. */
#ifndef TEST_HOSTS_HOST_H
#define TEST_HOSTS_HOST_H

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <lauxlib.h>
#include <lua-callgrind.h>
#include <lualib.h>

static inline void check_equal(long long actual, long long expected, const char *what, int line) {
    if (actual != expected) {
        fprintf(stderr, "line %d: %s is %lld, not %lld (latest message: %s)\n", line, what, actual,
                expected, lua_callgrind_message());
        exit(EXIT_FAILURE);
    }
}

#define EQUAL(actual, expected)                                                                    \
    check_equal((long long)(actual), (long long)(expected), #actual, __LINE__)
#define CHECK(condition) EQUAL(!!(condition), 1)
#define OK(call) EQUAL(call, LUA_CALLGRIND_OK)

static inline void run(lua_State *L, const char *source) {
    if (luaL_dostring(L, source)) {
        fprintf(stderr, "%s\n", lua_tostring(L, -1));
        exit(EXIT_FAILURE);
    }
}

static inline lua_State *prepare(lua_State *L, const char *source) {
    CHECK(L);
    luaL_openlibs(L);
    run(L, "if jit then jit.off() end");
    run(L, source);
    return L;
}

static inline void call(lua_State *L, const char *name, int argument) {
    lua_getglobal(L, name);
    lua_pushinteger(L, argument);
    EQUAL(lua_pcall(L, 1, 0, 0), 0);
}

/* `file` and `event` may be NULL. */
static inline void start(lua_State *L, const char *file, const char *event) {
    lua_callgrind_options *options = lua_callgrind_options_new();
    OK(file ? lua_callgrind_set_string(options, "file", file)
            : lua_callgrind_set_boolean(options, "file", 0));
    if (event) {
        OK(lua_callgrind_append(options, "events", event));
    }
    OK(lua_callgrind_start(L, options));
    lua_callgrind_options_free(options);
}

static inline uint64_t total(lua_State *L, const char *event) {
    uint64_t result;
    OK(lua_callgrind_total(L, event, &result));
    return result;
}

static _Thread_local uint64_t counted;

static inline void count(lua_State *L, lua_Debug *event) {
    (void)L, (void)event;
    counted++;
}

/* The instructions of a call, by the VM's own count hook. */
static inline uint64_t count_call(lua_State *L, const char *name, int argument) {
    counted = 0;
    lua_sethook(L, count, LUA_MASKCOUNT, 1);
    call(L, name, argument);
    lua_sethook(L, NULL, 0, 0);
    return counted;
}

#define WORK                                                                                       \
    "function leaf(i) return i % 7 end\n"                                                          \
    "function work(n) local sum = 0 for i = 1, n do sum = sum + leaf(i) end return sum end\n"

#endif
