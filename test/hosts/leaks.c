/* Memory mode and heap profiles with no Lua running, for values that the host keeps itself. */
#include "host.h"

enum { COUNT = 100, SIZE = 10000 };

static void keep_values(lua_State *L) {
    for (int at = 0; at < COUNT; at++) {
        lua_newuserdata(L, SIZE);
        luaL_ref(L, LUA_REGISTRYINDEX);
        lua_newuserdata(L, SIZE);
        lua_pop(L, 1);
    }
}

int main(void) {
    lua_State *L = prepare(luaL_newstate(), "kept = {}\n"
                                            "function keep(n)\n"
                                            "  for i = 1, n do kept[i] = i .. ('x'):rep(2e4) end\n"
                                            "end\n");
    lua_callgrind_options *options = lua_callgrind_options_new();
    char *path;
    OK(lua_callgrind_set_string(options, "file", "out.%n"));
    OK(lua_callgrind_heap(L, options, NULL));

    OK(lua_callgrind_set_string(options, "mode", "memory"));
    OK(lua_callgrind_set_number(options, "rate", 1));
    EQUAL(lua_callgrind_heap(L, options, &path), LUA_CALLGRIND_BAD_ARGUMENT);
    CHECK(!path);
    OK(lua_callgrind_start(L, options));
    keep_values(L);
    call(L, "keep", COUNT);
    EQUAL(total(L, "Live") / (COUNT * SIZE), 3);
    OK(lua_callgrind_heap(L, NULL, &path));
    CHECK(strcmp(path, "callgrind.out.000001") == 0);
    free(path);
    OK(lua_callgrind_stop(L, NULL));

    EQUAL(lua_gettop(L), 0);
    lua_callgrind_options_free(options);
    lua_close(L);
    return 0;
}
