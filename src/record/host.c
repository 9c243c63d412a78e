#include "record/host.h"

#include <stdlib.h>

#include "base/text.h"
#include "os/file.h"

/* Replaces the table on top of the stack with one of its fields. Runs no metamethod. */
static bool go_to_field(lua_State *L, const char *key) {
    if (!lua_istable(L, -1)) {
        return false;
    }
    lua_pushstring(L, key);
    lua_rawget(L, -2);
    lua_remove(L, -2);
    return true;
}

char *lcg_host_root(lua_State *L) {
    int top = lua_gettop(L);
    lua_pushvalue(L, LUA_REGISTRYINDEX);
    bool in_love = go_to_field(L, "_LOADED") && go_to_field(L, "love.filesystem") &&
                   go_to_field(L, "getSource") && lua_iscfunction(L, -1) &&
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
    if (go_to_field(L, "arg") && lua_istable(L, -1)) {
        lua_rawgeti(L, -1, 0);
        command = lua_type(L, -1) == LUA_TSTRING ? lcg_copy_text(lua_tostring(L, -1)) : NULL;
    }
    lua_settop(L, top);
    return command;
}
