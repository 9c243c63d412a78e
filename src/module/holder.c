#include "module/holder.h"

#include <stdlib.h>

static const char holder_key;

int lcg_raise(lua_State *L, const char *message) {
    lua_pushstring(L, message);
    return lua_error(L);
}

static void drop(lua_State *L, struct profiler *profiler) {
    if (profiler) {
        lcg_profiler_close(profiler, L);
        free(profiler);
    }
}

static int close_holder(lua_State *L) {
    struct holder *holder = lua_touserdata(L, 1);
    struct profiler *profiler = holder->profiler;
    holder->closed = true;
    holder->profiler = NULL;
    drop(L, profiler);
    return 0;
}

static struct holder *find_holder(lua_State *L) {
    lua_pushlightuserdata(L, (void *)&holder_key);
    lua_rawget(L, LUA_REGISTRYINDEX);
    struct holder *holder = lua_touserdata(L, -1);
    lua_pop(L, 1);
    return holder;
}

/* Any allocation may run a finalizer that comes here too. Whichever holder is ready first stays. */
struct holder *lcg_holder(lua_State *L) {
    struct holder *holder = find_holder(L);
    if (holder) {
        return holder;
    }
    lua_pushlightuserdata(L, (void *)&holder_key);
    *(struct holder *)lua_newuserdata(L, sizeof *holder) = (struct holder){0};
    lua_newtable(L);
    lua_pushcfunction(L, close_holder);
    lua_setfield(L, -2, "__gc");
    lua_setmetatable(L, -2);
    if (find_holder(L)) {
        lua_pop(L, 2);
    } else {
        lua_rawset(L, LUA_REGISTRYINDEX);
    }
    return find_holder(L);
}

static bool hide(struct catalog *catalog, const luaL_Reg *functions) {
    for (; !functions->func || lcg_catalog_hide(catalog, functions->func); functions++) {
        if (!functions->name) {
            return true;
        }
    }
    return false;
}

struct making {
    struct holder *holder;
    const luaL_Reg *const *hidden;
    struct profiler *profiler; /* NULL once it is the holder's */
};

/* As with the holder, a finalizer may make the state's profiler meanwhile. */
static int make_profiler(lua_State *L) {
    struct making *making = lua_touserdata(L, 1);
    lcg_profiler_prepare(making->profiler, L);
    for (const luaL_Reg *const *list = making->hidden; *list; list++) {
        if (!hide(&making->profiler->workshop.catalog, *list)) {
            lcg_raise(L, OUT_OF_MEMORY);
        }
    }
    if (!lcg_catalog_hide(&making->profiler->workshop.catalog, make_profiler)) {
        lcg_raise(L, OUT_OF_MEMORY);
    }
    if (!making->holder->profiler && !making->holder->closed) {
        lcg_profiler_register(making->profiler, L);
        making->holder->profiler = making->profiler;
        making->profiler = NULL;
    }
    return 0;
}

struct profiler *lcg_holder_profiler(lua_State *L, const luaL_Reg *const *hidden) {
    struct holder *holder = lcg_holder(L);
    if (!holder->profiler && !holder->closed) {
        struct making making = {holder, hidden, calloc(1, sizeof(struct profiler))};
        int status = making.profiler ? lcg_protected_call(L, make_profiler, &making) : LUA_ERRMEM;
        drop(L, making.profiler);
        if (status == LUA_ERRMEM) {
            lcg_raise(L, OUT_OF_MEMORY);
        } else if (status != 0) {
            lua_error(L);
        }
    }
    /* Checked last: Lua 5.1 may run the holder's finalizer in the middle of another one. */
    if (holder->closed) {
        lcg_raise(L, "callgrind cannot be used as the Lua state is closing.");
    }
    return holder->profiler;
}
