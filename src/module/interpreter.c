/*
 * The interpreter calls its script from a C function, on whose stack the message handler is the
 * last C function. An error that reaches that handler has been caught by nothing in the script.
 */
#include "module/interpreter.h"

#include <string.h>

#include "module/holder.h"

/* Finding a level takes time in proportion to it. */
enum { MAX_LEVEL = 200 };

/* `load` catches the errors of a reader function and its own, but lets the handler see them first.
 */
static bool is_inside_load(lua_State *L) {
    lua_Debug frame;
    bool is_inside = false;
    bool is_misuse = lua_type(L, 1) == LUA_TSTRING && strstr(lua_tostring(L, 1), "bad argument");
    for (int level = 1; !is_inside && level < MAX_LEVEL && lua_getstack(L, level, &frame);
         level++) {
        lua_getinfo(L, "f", &frame);
        lua_pushvalue(L, lua_upvalueindex(2));
        is_inside = (level > 1 || !is_misuse) && lua_rawequal(L, -1, -2);
        lua_pop(L, 2);
    }
    return is_inside;
}

int lcg_on_script_error(lua_State *L) {
    struct profiler *profiler = lcg_profiler_find(L);
    if (profiler && !is_inside_load(L)) {
        lcg_profiler_note_death(profiler, L);
    }
    return lua_tocfunction(L,
                           lua_upvalueindex(1))(L); /* in our frame, so its traceback is the same */
}

/* The interpreter leaves its own name in `arg`, before the script's. */
static bool has_interpreters_arguments(lua_State *L) {
    int top = lua_gettop(L);
    lcg_push_globals(L);
    bool has = lcg_go_to_field(L, "arg") && lua_istable(L, -1) &&
               (lua_rawgeti(L, -1, -1), lua_type(L, -1) == LUA_TSTRING);
    lua_settop(L, top);
    return has;
}

/* The outermost frame, if that is in C and has called Lua. */
static bool find_interpreter(lua_State *L, lua_Debug *frame) {
    int level = 0;
    for (; level < MAX_LEVEL && lua_getstack(L, level + 1, frame); level++) {
    }
    bool is_main_thread = lua_pushthread(L);
    lua_pop(L, 1);
    return is_main_thread && level > 0 && level < MAX_LEVEL && lua_getstack(L, level - 1, frame) &&
           lua_getinfo(L, "S", frame) && frame->what[0] != 'C' && lua_getstack(L, level, frame) &&
           lua_getinfo(L, "S", frame) && frame->what[0] == 'C';
}

void lcg_watch_interpreter(lua_State *L) {
    lua_Debug frame;
    int handler = 0, top = lua_gettop(L);
    if (!has_interpreters_arguments(L) || !find_interpreter(L, &frame)) {
        return;
    }
    for (int slot = 1; lua_getlocal(L, &frame, slot); slot++) {
        if (lua_tocfunction(L, -1)) { /* One with upvalues is our wrapper, or is no handler. */
            handler = lua_getupvalue(L, -1, 1) ? 0 : slot;
        }
        lua_settop(L, top);
    }
    if (handler) {
        lua_getlocal(L, &frame, handler);
        lcg_push_globals(L);
        lcg_go_to_field(L, "load");
        lua_pushcclosure(L, lcg_on_script_error, 2);
        lua_setlocal(L, &frame, handler);
    }
}
