/* Makes the holder and its profiler, either of which a finalizer may also be making meanwhile. */
#include "module/holder.h"

/* Not a light userdata, for which LuaJIT may allocate, and not an integer, which luaL_ref owns. */
static void push_key(lua_State *L) {
    static const char landmark;
    lua_pushnumber(L, (lua_Number)(uintptr_t)&landmark + 0.5);
}

int lcg_raise(lua_State *L, const char *message) {
    lua_pushstring(L, message);
    return lua_error(L);
}

static int close_holder(lua_State *L) {
    struct holder *holder = lua_touserdata(L, 1);
    struct profiler *profiler = holder->profiler;
    holder->is_closed = true;
    holder->profiler = NULL;
    lcg_profiler_close(profiler, L);
    return 0;
}

struct holder *lcg_holder_find(lua_State *L) {
    push_key(L);
    lua_rawget(L, LUA_REGISTRYINDEX);
    struct holder *holder = lua_touserdata(L, -1);
    lua_pop(L, 1);
    return holder;
}

struct profiler *lcg_profiler_find(lua_State *L) {
    const struct holder *holder = lcg_holder_find(L);
    return holder ? holder->profiler : NULL;
}

struct holder *lcg_holder(lua_State *L) {
    struct holder *holder = lcg_holder_find(L);
    if (!holder) {
        lcg_raise(L, "callgrind's entry in the registry has been removed.");
    }
    return holder;
}

/* Any allocation may run a finalizer that comes here too. Whichever holder is ready first stays. */
void lcg_holder_make(lua_State *L, struct holder model) {
    if (lcg_holder_find(L)) {
        return;
    }
    push_key(L);
    *(struct holder *)lua_newuserdata(L, sizeof(struct holder)) = model;
    lua_newtable(L);
    lua_pushcfunction(L, close_holder);
    lua_setfield(L, -2, "__gc");
    lua_setmetatable(L, -2);
    if (lcg_holder_find(L)) {
        lua_pop(L, 2);
    } else {
        lua_rawset(L, LUA_REGISTRYINDEX);
    }
}

struct making {
    struct holder *holder;
    struct profiler *profiler; /* NULL once it is the holder's */
};

/* As with the holder, a finalizer may make the state's profiler meanwhile. */
static int make_profiler(lua_State *L) {
    struct making *making = lua_touserdata(L, 1);
    lcg_profiler_prepare(making->profiler, L);
    if (!making->holder->hide(making->profiler) ||
        !lcg_profiler_hide(making->profiler, make_profiler)) {
        lcg_raise(L, OUT_OF_MEMORY);
    }
    if (!making->holder->profiler && !making->holder->is_closed) {
        lcg_profiler_register(making->profiler, L);
        making->holder->profiler = making->profiler;
        making->profiler = NULL;
    }
    return 0;
}

struct profiler *lcg_holder_profiler(lua_State *L) {
    struct holder *holder = lcg_holder(L);
    if (!holder->profiler && !holder->is_closed) {
        struct making making = {holder, lcg_profiler_new()};
        int status = making.profiler ? lcg_protected_call(L, make_profiler, &making) : LUA_ERRMEM;
        lcg_profiler_close(making.profiler, L);
        if (status == LUA_ERRMEM) {
            lcg_raise(L, OUT_OF_MEMORY);
        } else if (status != 0) {
            lua_error(L);
        }
        if (!making.profiler) {
            holder->meet_host(L);
        }
    }
    /* Checked last: Lua 5.1 may run the holder's finalizer in the middle of another one. */
    if (holder->is_closed) {
        lcg_raise(L, "callgrind cannot be used as the Lua state is closing.");
    }
    return holder->profiler;
}
