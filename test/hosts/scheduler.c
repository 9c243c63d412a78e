/* An event loop, which works by itself between the resumes of two coroutines that it began earlier.
 */
#include <poll.h>
#include <time.h>

#include "host.h"

enum { ROUNDS = 20, BUSY_MILLISECONDS = 10, IDLE_MILLISECONDS = 10 };

static void compute(void) {
    for (clock_t began = clock(); clock() - began < CLOCKS_PER_SEC / 1000 * BUSY_MILLISECONDS;) {
        for (volatile int at = 0; at < 200000; at++) {
        }
    }
}

static int nap(lua_State *L) {
    return lua_yield(L, 0);
}

static int crunch(lua_State *L) {
    (void)L;
    compute();
    return 0;
}

static void resume(lua_State *thread) {
#if LUA_VERSION_NUM == 501
    EQUAL(lua_resume(thread, 0), LUA_YIELD);
#elif LUA_VERSION_NUM < 504
    EQUAL(lua_resume(thread, NULL, 0), LUA_YIELD);
#else
    EQUAL(lua_resume(thread, NULL, 0, &(int){0}), LUA_YIELD);
#endif
}

static lua_State *begin(lua_State *L, const char *name) {
    lua_State *thread = lua_newthread(L);
    lua_getglobal(thread, name);
    resume(thread);
    return thread;
}

/* The argument is the clock. */
int main(int count, char **arguments) {
    lua_State *L =
        prepare(luaL_newstate(), "function sleeper() while true do nap() end end\n"
                                 "function worker() while true do nap() crunch() end end");
    lua_register(L, "nap", nap);
    lua_register(L, "crunch", crunch);
    lua_State *sleeper = begin(L, "sleeper"), *worker = begin(L, "worker");
    lua_callgrind_options *options = lua_callgrind_options_new();
    OK(lua_callgrind_set_string(options, "mode", "sample"));
    OK(lua_callgrind_set_string(options, "clock", arguments[count - 1]));
    OK(lua_callgrind_set_string(options, "file", "loop.folded"));
    OK(lua_callgrind_start(L, options));
    lua_callgrind_options_free(options);
    for (int round = 0; round < ROUNDS; round++) {
        resume(worker);
        resume(sleeper);
        compute();
        EQUAL(poll(NULL, 0, IDLE_MILLISECONDS), 0);
    }
    OK(lua_callgrind_stop(L, NULL));
    lua_close(L);
    return 0;
}
