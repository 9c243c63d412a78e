/* Frames, marks, counters and labels from C, with no Lua running. */
#include "host.h"

static void play_frame(lua_State *L) {
    OK(lua_callgrind_label(L, "scene"));
    call(L, "work", 1000);
    OK(lua_callgrind_label(L, NULL));
    call(L, "work", 10);
    OK(lua_callgrind_mark(L, "spawned"));
    OK(lua_callgrind_counter(L, "entities", 2.5));
    OK(lua_callgrind_frame(L));
    EQUAL(lua_gettop(L), 0);
}

int main(void) {
    lua_State *L = prepare(luaL_newstate(), WORK);
    play_frame(L);
    EQUAL(lua_callgrind_mark(L, NULL), LUA_CALLGRIND_BAD_ARGUMENT);
    printf("%llu", (unsigned long long)count_call(L, "work", 1000));

    start(L, "traced", NULL);
    play_frame(L);
    OK(lua_callgrind_stop(L, NULL));

    lua_callgrind_options *options = lua_callgrind_options_new();
    OK(lua_callgrind_set_string(options, "file", "sampled"));
    OK(lua_callgrind_set_string(options, "mode", "sample"));
    OK(lua_callgrind_set_boolean(options, "timeline", 1));
    OK(lua_callgrind_start(L, options));
    play_frame(L);
    lua_callgrind_options_free(options);
    lua_close(L);
    return 0;
}
