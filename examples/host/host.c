/*
 * A host whose scheduler is in C. It lets its tasks warm up, and then profiles a few frames.
 *
 *     cc host.c -o host $(pkg-config --cflags --libs lua-callgrind-5.4)
 *     ./host tasks.lua
 */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include <lauxlib.h>
#include <lua-callgrind.h>
#include <lualib.h>

enum { MAX_TASKS = 16, WARM_FRAMES = 10, PROFILED_FRAMES = 60 };

static lua_State *tasks[MAX_TASKS];
static int task_count;

static void fail(const char *message) {
    fprintf(stderr, "host: %s\n", message ? message : "unknown error");
    exit(EXIT_FAILURE);
}

static void check(lua_callgrind_status status) {
    if (status != LUA_CALLGRIND_OK) {
        fail(lua_callgrind_message());
    }
}

/* spawn(function) */
static int spawn(lua_State *L) {
    luaL_checktype(L, 1, LUA_TFUNCTION);
    luaL_argcheck(L, task_count < MAX_TASKS, 1, "too many tasks");
    lua_State *task = lua_newthread(L);
    luaL_ref(L, LUA_REGISTRYINDEX);
    lua_settop(L, 1);
    lua_xmove(L, task, 1);
    tasks[task_count++] = task;
    return 0;
}

static int resume(lua_State *task) {
#if LUA_VERSION_NUM >= 504
    int results;
    return lua_resume(task, NULL, 0, &results);
#elif LUA_VERSION_NUM >= 502
    return lua_resume(task, NULL, 0);
#else
    return lua_resume(task, 0);
#endif
}

static void run_frame(void) {
    for (int at = 0; at < task_count; at++) {
        check(lua_callgrind_announce(tasks[at]));
        int status = resume(tasks[at]);
        if (status == 0) {
            tasks[at--] = tasks[--task_count];
        } else if (status != LUA_YIELD) {
            fail(lua_tostring(tasks[at], -1));
        }
    }
}

int main(int argc, char **argv) {
    if (argc != 2) {
        fail("usage: host SCRIPT");
    }
    lua_State *L = luaL_newstate();
    lua_callgrind_options *options = lua_callgrind_options_new();
    if (!L || !options) {
        fail("out of memory");
    }
    luaL_openlibs(L);
    lua_register(L, "spawn", spawn);
    check(lua_callgrind_preload(L));
    if (luaL_dofile(L, argv[1])) {
        fail(lua_tostring(L, -1));
    }
    for (int frame = 0; frame < WARM_FRAMES; frame++) {
        run_frame();
    }

    check(lua_callgrind_set_boolean(options, "accumulate", 1));
    check(lua_callgrind_append(options, "events", "Allocated"));
    for (int frame = 0; frame < PROFILED_FRAMES; frame++) {
        check(lua_callgrind_start(L, options));
        run_frame();
        check(lua_callgrind_stop(L, NULL));
    }

    uint64_t instructions, bytes;
    check(lua_callgrind_total(L, "Instructions", &instructions));
    check(lua_callgrind_total(L, "Allocated", &bytes));
    printf("%" PRIu64 " instructions and %" PRIu64 " bytes in a frame\n",
           instructions / PROFILED_FRAMES, bytes / PROFILED_FRAMES);
    lua_callgrind_options_free(options);
    lua_close(L); /* brings callgrind.out.000001 up to date */
    return 0;
}
