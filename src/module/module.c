/* Puts the module together. This is the one file that knows all its functions. */
#include "module/module.h"

#include "module/frame_functions.h"
#include "module/functions.h"
#include "module/holder.h"
#include "module/integrations.h"
#include "module/interpreter.h"
#include "module/note_functions.h"
#include "module/profile_methods.h"
#include "module/worker_functions.h"
#include "record/heap.h"

static bool hide_all(struct profiler *profiler, const luaL_Reg *functions) {
    for (; functions->name; functions++) {
        if (!lcg_profiler_hide(profiler, functions->func)) {
            return false;
        }
    }
    return true;
}

static bool hide_own_functions(struct profiler *profiler) {
    for (const lua_CFunction *helper = lcg_heap_helpers; *helper; helper++) {
        if (!lcg_profiler_hide(profiler, *helper)) {
            return false;
        }
    }
    return hide_all(profiler, lcg_module_functions) && hide_all(profiler, lcg_note_functions) &&
           hide_all(profiler, lcg_frame_functions) && hide_all(profiler, lcg_worker_functions) &&
           hide_all(profiler, lcg_integration_functions) &&
           hide_all(profiler, lcg_profile_methods) &&
           lcg_profiler_hide(profiler, luaopen_callgrind) &&
           lcg_profiler_hide(profiler, lcg_load_integration) &&
           lcg_profiler_hide(profiler, lcg_on_script_error) &&
           lcg_profiler_hide(profiler, lcg_drop_heap_profile) &&
           lcg_profiler_hide(profiler, lcg_perform_work);
}

static void meet_host(lua_State *L) {
    lcg_watch_interpreter(L);
    lcg_find_game_source(L);
}

void lcg_module_attach(lua_State *L) {
    lcg_open_profiles(L, lcg_profile_methods);
    lcg_holder_make(L, (struct holder){.hide = hide_own_functions, .meet_host = meet_host});
}

bool lcg_preload_module(lua_State *L) {
    int top = lua_gettop(L);
    lua_pushvalue(L, LUA_REGISTRYINDEX);
    bool has_package = lcg_go_to_field(L, "_LOADED") && lcg_go_to_field(L, "package") &&
                       lcg_go_to_field(L, "preload") && lua_istable(L, -1);
    if (has_package) {
        lua_pushcfunction(L, luaopen_callgrind);
        lua_setfield(L, -2, "callgrind");
    }
    lua_settop(L, top);
    return has_package;
}

static void set_functions(lua_State *L, const luaL_Reg *functions) {
    for (; functions->name; functions++) {
        lua_pushcfunction(L, functions->func);
        lua_setfield(L, -2, functions->name);
    }
}

int luaopen_callgrind(lua_State *L) {
    lcg_check_version(L);
    /* Made now, the holder outlives the finalizers of whatever the program makes later. */
    lcg_module_attach(L);
    lcg_watch_interpreter(L); /* The first start may be in a coroutine, which cannot see it. */
    lua_newtable(L);
    set_functions(L, lcg_module_functions);
    set_functions(L, lcg_note_functions);
    lua_newtable(L);
    lua_pushcfunction(L, lcg_load_integration);
    lua_setfield(L, -2, "__index");
    lua_setmetatable(L, -2);
    return 1;
}
