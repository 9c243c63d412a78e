/* One spelling for what Lua's C API spells differently from version to version. */
#ifndef LCG_VM_COMPAT_H
#define LCG_VM_COMPAT_H

#include <lauxlib.h>
#include <lua.h>

#include "base/common.h"

/* 501 covers LuaJIT too: the two share one module, and are told apart at run time. */
enum { VM_API = LUA_VERSION_NUM };
#define VM_MAY_BE_LUAJIT (LUA_VERSION_NUM == 501)

enum {
    /* A generic `for` goes to its first call with no event, and maybe to another line. */
    VM_ITERATES_SILENTLY = VM_API >= 504,
    /* The frame of a tail call is moved into place after its call event. Not so on LuaJIT. */
    VM_MOVES_TAIL_CALLS_LATE = VM_API < 504,
    /* A hook that the allocator sets is not seen before the next jump or call. */
    VM_SEES_HOOKS_LATE = VM_API >= 504,
    /* lua_dump makes a table, and so may raise an error. */
    VM_DUMP_ALLOCATES = VM_API >= 505,
    /* After a hook has yielded, the instruction is fetched again, and one event is left out. */
    VM_SKIPS_EVENT_AFTER_HOOK_YIELDS = VM_API >= 502,
    /* The hook that gets the events of tail calls. */
    VM_TAIL_CALL_HOOK = VM_API == 501 ? LUA_HOOKRET : LUA_HOOKCALL,
};

#if LUA_VERSION_NUM >= 502

enum { EVENT_TAIL_CALL = LUA_HOOKTAILCALL };

static inline void lcg_push_globals(lua_State *L) {
    lua_rawgeti(L, LUA_REGISTRYINDEX, LUA_RIDX_GLOBALS);
}

/* From Lua 5.2 on, a function's environment is one of its upvalues. */
static inline void lcg_push_environment(lua_State *L, int function) {
    (void)function;
    lua_pushnil(L);
}

/* Calls `function` with `data` as its one argument. An error is left on the stack. */
static inline int lcg_protected_call(lua_State *L, lua_CFunction function, void *data) {
    lua_pushcfunction(L, function);
    lua_pushlightuserdata(L, data);
    return lua_pcall(L, 1, 0, 0);
}

#else

enum { EVENT_TAIL_CALL = -1 };

static inline void lcg_push_globals(lua_State *L) {
    lua_pushvalue(L, LUA_GLOBALSINDEX);
}

static inline void lcg_push_environment(lua_State *L, int function) {
    lua_getfenv(L, function);
}

static inline int lcg_protected_call(lua_State *L, lua_CFunction function, void *data) {
    return lua_cpcall(L, function, data);
}

#endif

static inline bool lcg_is_call_event(const lua_Debug *event) {
    return event->event == LUA_HOOKCALL || event->event == EVENT_TAIL_CALL;
}

/* Replaces the table on top of the stack with one of its fields. Runs no metamethod. */
static inline bool lcg_go_to_field(lua_State *L, const char *key) {
    if (!lua_istable(L, -1)) {
        return false;
    }
    lua_pushstring(L, key);
    lua_rawget(L, -2);
    lua_remove(L, -2);
    return true;
}

static inline int lcg_dump(lua_State *L, lua_Writer writer, void *data) {
#if LUA_VERSION_NUM >= 503
    return lua_dump(L, writer, data, 0);
#else
    return lua_dump(L, writer, data);
#endif
}

/* Raises an error in another version. Only Lua 5.4 and 5.5 have all of each other's functions. */
static inline void lcg_check_version(lua_State *L) {
#if LUA_VERSION_NUM >= 504
    luaL_checkversion(L);
#else
    (void)L;
#endif
}

/* Pushes an integer where the VM has them and the value fits, and else a float. */
static inline void lcg_push_count(lua_State *L, uint64_t count) {
#if LUA_VERSION_NUM >= 503
    if (count <= (uint64_t)LUA_MAXINTEGER) {
        lua_pushinteger(L, (lua_Integer)count);
        return;
    }
#endif
    lua_pushnumber(L, (lua_Number)count);
}

#endif
