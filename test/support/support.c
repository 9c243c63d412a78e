/* The Lua module "support": oracles for instruction counts and edges, and stand-ins for a C host.
 * It is as plain as it can be, uses only Lua's public API and shares no code with the product. */
#define _POSIX_C_SOURCE 200809L /* NOLINT(bugprone-reserved-identifier) */
#include "walk.h"

#include <lauxlib.h>
#include <lua.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

enum { MAX_CHUNKS = 64, MAX_LINES = 4096, MAX_SOURCE = 1024 };

static struct chunk {
    char source[MAX_SOURCE];
    long counts[MAX_LINES];
} chunks[MAX_CHUNKS];
static int chunk_count;
static int counting;

static struct chunk *chunk_of(const char *source) {
    for (int i = chunk_count - 1; i >= 0; i--)
        if (strncmp(chunks[i].source, source, MAX_SOURCE - 1) == 0)
            return &chunks[i];
    if (chunk_count == MAX_CHUNKS)
        abort();
    struct chunk *chunk = &chunks[chunk_count++];
    memset(chunk, 0, sizeof *chunk);
    strncpy(chunk->source, source, MAX_SOURCE - 1);
    return chunk;
}

static void count_instruction(lua_State *L, lua_Debug *ar) {
    clear_stale_yield(L);
    if (!counting)
        return;
    if (!lua_getinfo(L, "Sl", ar) || ar->currentline >= MAX_LINES)
        abort();
    chunk_of(ar->source)->counts[ar->currentline < 0 ? 0 : ar->currentline]++;
}

/* count(fn, ...): calls fn, and returns what ran as { [source] = { [line] = instructions } }.
 * The other arguments are coroutines that exist already, and so would not inherit the hook. */
static int count(lua_State *L) {
    for (int i = 2; i <= lua_gettop(L); i++)
        if (lua_isthread(L, i))
            lua_sethook(lua_tothread(L, i), count_instruction, LUA_MASKCOUNT, 1);
    lua_sethook(L, count_instruction, LUA_MASKCOUNT, 1);
    chunk_count = 0;
    counting = 1;
    lua_pushvalue(L, 1);
    int status = lua_pcall(L, 0, 0, 0);
    counting = 0;
    lua_sethook(L, NULL, 0, 0);
    if (status != 0)
        return lua_error(L);

    lua_newtable(L);
    for (int i = 0; i < chunk_count; i++) {
        lua_newtable(L);
        for (int line = 0; line < MAX_LINES; line++) {
            if (chunks[i].counts[line] > 0) {
                lua_pushinteger(L, chunks[i].counts[line]);
                lua_rawseti(L, -2, line);
            }
        }
        lua_setfield(L, -2, chunks[i].source);
    }
    return 1;
}

/* pcall_each(...): calls each function as an event loop would, and returns how many failed. */
static int pcall_each(lua_State *L) {
    int functions = lua_gettop(L), failures = 0;
    for (int i = 1; i <= functions; i++) {
        lua_pushvalue(L, i);
        failures += lua_pcall(L, 0, 0, 0) != 0;
        walk_note_host();
        lua_settop(L, functions);
    }
    lua_pushinteger(L, failures);
    return 1;
}

/* resume_each(...): resumes each coroutine in turn, as a scheduler written in C would. */
static int resume_each(lua_State *L) {
    for (int i = 1; i <= lua_gettop(L); i++) {
        luaL_checktype(L, i, LUA_TTHREAD);
        lua_State *coroutine = lua_tothread(L, i);
#if LUA_VERSION_NUM >= 504
        int results;
        int status = lua_resume(coroutine, L, 0, &results);
#elif LUA_VERSION_NUM >= 502
        int status = lua_resume(coroutine, L, 0);
#else
        int status = lua_resume(coroutine, 0);
#endif
        if (status == 0) /* With its results in place, it would pass for a new one. */
            lua_settop(coroutine, 0);
    }
    return 0;
}

/* zero(...): returns 0, and so can be any metamethod. */
static int zero(lua_State *L) {
    lua_pushinteger(L, 0);
    return 1;
}

static int do_nothing(lua_State *L) {
    (void)L;
    return 0;
}

/* new_function(): a new Lua value each time, always for the same C address. */
static int new_function(lua_State *L) {
    lua_pushboolean(L, 1);
    lua_pushcclosure(L, do_nothing, 1);
    return 1;
}

static double nanoseconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec * 1e9 + (double)now.tv_nsec;
}

static double spin(double duration) {
    double began = nanoseconds(), elapsed;
    while ((elapsed = nanoseconds() - began) < duration) {
    }
    return elapsed;
}

/* busy(ns): spins for at least that long, and returns how long it really took. */
static int busy(lua_State *L) {
    lua_pushnumber(L, spin(luaL_checknumber(L, 1)));
    return 1;
}

/* busy_around(ns, fn): spins before and after calling fn, and returns the time of the spins. */
static int busy_around(lua_State *L) {
    double duration = luaL_checknumber(L, 1), before = spin(duration);
    lua_pushvalue(L, 2);
    lua_call(L, 0, 0);
    lua_pushnumber(L, before + spin(duration));
    return 1;
}

/* sleep(ns): sleeps, and returns how long it really took. */
static int sleep_for(lua_State *L) {
    double began = nanoseconds();
    long long duration = (long long)luaL_checknumber(L, 1);
    nanosleep(&(struct timespec){duration / 1000000000, duration % 1000000000}, NULL);
    lua_pushnumber(L, nanoseconds() - began);
    return 1;
}

__attribute__((visibility("default"))) int luaopen_support(lua_State *L);

int luaopen_support(lua_State *L) {
    static const luaL_Reg functions[] = {
        {"busy", busy},
        {"busy_around", busy_around},
        {"count", count},
        {"new_function", new_function},
        {"pcall_each", pcall_each},
        {"resume_each", resume_each},
        {"sleep", sleep_for},
        {"walk", walk},
        {"zero", zero},
    };
    lua_newtable(L);
    for (size_t i = 0; i < sizeof functions / sizeof *functions; i++) {
        lua_pushcfunction(L, functions[i].func);
        lua_setfield(L, -2, functions[i].name);
    }
    return 1;
}
