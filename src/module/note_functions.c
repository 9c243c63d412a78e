/* Arguments are checked with or without a recording, so that starting one breaks no program. */
#include "module/note_functions.h"

#include "module/owner.h"
#include "record/notes.h"

/* A number is a text too. Turning it into one makes garbage, so that waits for a recording. */
static bool is_heard(lua_State *L) {
    if (!lua_isstring(L, 1)) {
        luaL_checktype(L, 1, LUA_TSTRING);
    }
    return lcg_profiler_current(lcg_profiler_find(L)) && lua_tostring(L, 1);
}

/* Either the integration's copy counts or the program's, never both. */
static int frame(lua_State *L) {
    const struct holder *holder = lcg_holder_find(L);
    if (holder && lcg_is_owners_copy(L) == holder->host_ends_frames) {
        lcg_note_frame(holder->profiler, L);
    }
    return 0;
}

static int mark(lua_State *L) {
    if (is_heard(L)) {
        lcg_note_mark(lcg_profiler_find(L), L, lua_tostring(L, 1));
    }
    return 0;
}

static int counter(lua_State *L) {
    double value = (double)luaL_checknumber(L, 2);
    if (is_heard(L)) {
        lcg_note_counter(lcg_profiler_find(L), L, lua_tostring(L, 1), value);
    }
    return 0;
}

static int label(lua_State *L) {
    lua_settop(L, 1);
    if (lua_isnil(L, 1) || is_heard(L)) {
        lcg_note_label(lcg_profiler_find(L), L);
    } else {
        lua_pushnil(L);
    }
    return 1;
}

const luaL_Reg lcg_note_functions[] = {
    {"frame", frame}, {"mark", mark}, {"counter", counter}, {"label", label}, {NULL, NULL},
};
