#include "module/holder.h"

#include <stdlib.h>

static const char holder_key;

int lcg_raise(lua_State *L, const char *message) {
    lua_pushstring(L, message);
    return lua_error(L);
}

static void drop_profiler(lua_State *L, struct holder *holder) {
    struct profiler *profiler = holder->profiler;
    holder->profiler = NULL;
    holder->ready = false;
    if (profiler) {
        lcg_profiler_close(profiler, L);
        free(profiler);
    }
}

static int close_holder(lua_State *L) {
    struct holder *holder = lua_touserdata(L, 1);
    holder->closed = true;
    drop_profiler(L, holder);
    return 0;
}

struct holder *lcg_holder(lua_State *L) {
    lua_pushlightuserdata(L, (void *)&holder_key);
    lua_rawget(L, LUA_REGISTRYINDEX);
    struct holder *holder = lua_touserdata(L, -1);
    lua_pop(L, 1);
    if (!holder) {
        lua_pushlightuserdata(L, (void *)&holder_key);
        holder = lua_newuserdata(L, sizeof *holder);
        *holder = (struct holder){0};
        lua_newtable(L);
        lua_pushcfunction(L, close_holder);
        lua_setfield(L, -2, "__gc");
        lua_setmetatable(L, -2);
        lua_rawset(L, LUA_REGISTRYINDEX);
    }
    return holder;
}

static bool hide(struct catalog *catalog, const luaL_Reg *functions) {
    for (; !functions->func || lcg_catalog_hide(catalog, functions->func); functions++) {
        if (!functions->name) {
            return true;
        }
    }
    return false;
}

struct profiler *lcg_holder_profiler(lua_State *L, const luaL_Reg *const *hidden) {
    struct holder *holder = lcg_holder(L);
    if (holder->closed) {
        lcg_raise(L, "callgrind cannot be used as the Lua state is closing.");
    }
    if (!holder->ready) {
        drop_profiler(L, holder);
        if (!(holder->profiler = calloc(1, sizeof *holder->profiler))) {
            lcg_raise(L, OUT_OF_MEMORY);
            return NULL;
        }
        lcg_profiler_init(holder->profiler, L);
        for (; *hidden; hidden++) {
            if (!hide(&holder->profiler->workshop.catalog, *hidden)) {
                lcg_raise(L, OUT_OF_MEMORY);
            }
        }
        holder->ready = true;
    }
    return holder->profiler;
}
