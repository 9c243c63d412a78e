/*
 * A host with hooks of its own, as HAProxy has. It loads the profiler as a Lua module.
 * usage: hooked WAY SCRIPT. The script's global `handle` serves each request, and then its `finish`
 * is called. It prints what its hooks saw, which no profiler may change.
 */
#include <lauxlib.h>
#include <lualib.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { REQUESTS = 12, SLICE = 1000 };

static long events, yields, errors, surprises;

static void check(lua_State *L, int status) {
    if (status != 0) {
        fprintf(stderr, "%s\n", lua_tostring(L, -1));
        exit(EXIT_FAILURE);
    }
}

static int resume(lua_State *co) {
#if LUA_VERSION_NUM >= 504
    return lua_resume(co, NULL, 0, &(int){0});
#elif LUA_VERSION_NUM >= 502
    return lua_resume(co, NULL, 0);
#else
    return lua_resume(co, 0);
#endif
}

static void watch(lua_State *L, lua_Debug *event) {
    events++;
    surprises += event->event != LUA_HOOKCOUNT || lua_gethookcount(L) != SLICE ||
                 lua_gethookmask(L) & (LUA_MASKRET | LUA_MASKLINE);
}

static void slice(lua_State *L, lua_Debug *event) {
    watch(L, event);
    lua_yield(L, 0);
}

static void slice_and_set(lua_State *L, lua_Debug *event) {
    lua_sethook(L, slice_and_set, LUA_MASKCOUNT, SLICE);
    slice(L, event);
}

static void limit(lua_State *L, lua_Debug *event) {
    watch(L, event);
    if (events % 3 == 0) {
        luaL_error(L, "too long");
    }
}

/* Each request has a new coroutine. With `sets_again` its hook is set before every resume. */
static void serve(lua_State *L, lua_Hook hook, int sets_again) {
    for (int request = 0; request < REQUESTS; request++) {
        lua_State *co = lua_newthread(L);
        lua_getglobal(co, "handle");
        lua_sethook(co, hook, LUA_MASKCOUNT, SLICE);
        int status;
        while ((status = resume(co)) == LUA_YIELD) {
            yields++;
            if (sets_again) {
                lua_sethook(co, hook, LUA_MASKCOUNT, SLICE);
            }
        }
        check(co, status);
        lua_pop(L, 1);
    }
}

/* The requests run on the main thread, under a hook that is set and cleared for each. */
static void call_each(lua_State *L, lua_Hook hook) {
    for (int request = 0; request < REQUESTS; request++) {
        lua_Hook earlier = lua_gethook(L);
        int mask = lua_gethookmask(L), count = lua_gethookcount(L);
        if (hook) {
            lua_sethook(L, hook, LUA_MASKCOUNT, SLICE);
        }
        lua_getglobal(L, "handle");
        errors += lua_pcall(L, 0, 0, 0) != 0;
        lua_settop(L, 0);
        if (hook) {
            lua_sethook(L, earlier, mask, count);
        }
    }
}

static lua_State *volatile interrupted;

/* The hook that a handler of SIGINT sets has the same mask and count as the interpreter's. */
static void shut_down(lua_State *L, lua_Debug *event) {
    (void)event;
    lua_sethook(L, NULL, 0, 0);
    events++;
}

static void on_interrupt(int number) {
    (void)number;
    /* NOLINTNEXTLINE(bugprone-signal-handler): Lua allows this one call */
    lua_sethook(interrupted, shut_down, LUA_MASKCALL | LUA_MASKRET | LUA_MASKCOUNT, 1);
}

static int is(const char *way, const char *name) {
    return strcmp(way, name) == 0;
}

int main(int count, char **arguments) {
    if (count != 3) {
        return EXIT_FAILURE;
    }
    const char *way = arguments[1];
    lua_State *L = luaL_newstate();
    luaL_openlibs(L);
    check(L, luaL_dostring(L, "if jit then jit.off() end"));
    if (is(way, "inherit") || is(way, "spawn") || is(way, "limit")) {
        lua_sethook(L, is(way, "limit") ? limit : watch, LUA_MASKCOUNT, SLICE);
    }
    interrupted = L;
    signal(SIGINT, on_interrupt);
    if (is(way, "inside")) { /* The script itself is time-sliced. */
        lua_State *co = lua_newthread(L);
        check(co, luaL_loadfile(co, arguments[2]));
        lua_sethook(co, slice_and_set, LUA_MASKCOUNT, SLICE);
        int status;
        for (; (status = resume(co)) == LUA_YIELD; yields++) {
        }
        check(co, status);
    } else {
        check(L, luaL_dofile(L, arguments[2]));
    }

    if (is(way, "pool")) { /* One coroutine serves every request, and its count runs on. */
        lua_State *co = lua_newthread(L);
        luaL_ref(L, LUA_REGISTRYINDEX);
        lua_sethook(co, watch, LUA_MASKCOUNT, SLICE);
        call_each(co, NULL);
    } else if (is(way, "spawn")) { /* Each inherits the hook, at the address of the one before. */
        for (int request = 0; request < REQUESTS; request++) {
            lua_State *co = lua_newthread(L);
            lua_getglobal(co, "handle");
            check(co, resume(co));
            lua_pop(L, 1);
            lua_gc(L, LUA_GCCOLLECT, 0);
        }
    } else if (is(way, "interrupt")) {
        raise(SIGINT);
    }
    if (is(way, "watch") || is(way, "slice") || is(way, "reset")) {
        serve(L, is(way, "watch") ? watch : slice, is(way, "reset"));
    } else if (!is(way, "inside") && !is(way, "pool") && !is(way, "spawn")) {
        call_each(L, is(way, "restore") ? watch : NULL);
    }
    printf("%ld events, %ld yields, %ld errors, %ld surprises\n", events, yields, errors,
           surprises);
    lua_getglobal(L, "finish");
    check(L, lua_pcall(L, 0, 0, 0));
    lua_close(L);
    return 0;
}
