/* Makes the helper thread and the values on its stack. */
#include "vm/anchors.h"

/* LuaJIT never shrinks a stack below this, and the others remember the request. */
enum { HELPER_STACK = 36 };

lua_State *lcg_anchors_new(const struct vm *vm, lua_State *L) {
    static const char *const keys[] = {"__call",  "__index", "__mode", "__tostring",
                                       "_LOADED", "ffi",     "C"};
    luaL_checkstack(L, ANCHOR_LAST + 4, NULL);
    lua_State *helper = lua_newthread(L);
    if (lcg_vm_hooks_each_thread(vm)) {
        lua_sethook(helper, NULL, 0, 0);
    }
    if (!lua_checkstack(helper, HELPER_STACK)) {
        luaL_error(L, OUT_OF_MEMORY);
    }
    lua_createtable(L, MAX_WEAK_REFS, 0);
    lua_createtable(L, 0, 1);
    lua_pushliteral(L, "v");
    lua_setfield(L, -2, "__mode");
    lua_setmetatable(L, -2);
    lua_createtable(L, MAX_HELD_THREADS, 0);
    lua_pushnil(L);
    lua_pushnil(L);
    lua_pushnil(L);
    for (size_t at = 0; at < COUNT_OF(keys); at++) {
        lua_pushstring(L, keys[at]);
    }
    lua_xmove(L, helper, ANCHOR_LAST);
    return helper;
}

bool lcg_has_metafield(lua_State *helper, lua_State *L, int index, enum anchor key) {
    if (!lua_getmetatable(L, index)) {
        return false;
    }
    lua_xmove(L, helper, 1);
    lua_pushvalue(helper, key);
    lua_rawget(helper, -2);
    bool has = !lua_isnil(helper, -1);
    lua_pop(helper, 2);
    return has;
}
