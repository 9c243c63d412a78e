/* Asks the Lua state for LÖVE's source folder, and for the interpreter's `arg`. */
#include "record/state/host.h"

#include <stdlib.h>

#include "base/text.h"
#include "os/file.h"

char *lcg_host_root(lua_State *L) {
    int top = lua_gettop(L);
    lua_pushvalue(L, LUA_REGISTRYINDEX);
    bool in_love = lcg_go_to_field(L, "_LOADED") && lcg_go_to_field(L, "love.filesystem") &&
                   lcg_go_to_field(L, "getSource") && lua_iscfunction(L, -1) &&
                   lua_pcall(L, 0, 1, 0) == 0 && lua_type(L, -1) == LUA_TSTRING;
    char *root = lcg_working_folder();
    if (in_love) {
        char *game = lcg_path_join(root, lua_tostring(L, -1));
        free(root);
        root = game;
    }
    lua_settop(L, top);
    return root;
}

char *lcg_host_command(lua_State *L) {
    int top = lua_gettop(L);
    char *command = NULL;
    lcg_push_globals(L);
    if (lcg_go_to_field(L, "arg") && lua_istable(L, -1)) {
        lua_rawgeti(L, -1, 0);
        command = lua_type(L, -1) == LUA_TSTRING ? lcg_copy_text(lua_tostring(L, -1)) : NULL;
    }
    lua_settop(L, top);
    return command;
}
