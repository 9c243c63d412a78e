/* Profiles a script's `draw`, and writes a page with its source and one without. */
#include "host.h"

int main(int argc, char **argv) {
    CHECK(argc == 2);
    lua_State *L = prepare(luaL_newstate(), "");
    EQUAL(luaL_dofile(L, argv[1]), 0);
    lua_callgrind_options *options = lua_callgrind_options_new();
    start(L, NULL, NULL);
    call(L, "draw", 1);
    OK(lua_callgrind_stop(L, NULL));
    OK(lua_callgrind_write(L, "with.html", NULL, NULL));
    OK(lua_callgrind_set_boolean(options, "source", 0));
    OK(lua_callgrind_write(L, "without.html", options, NULL));
    lua_callgrind_options_free(options);
    lua_close(L);
    return 0;
}
