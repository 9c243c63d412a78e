/* The calls of the C API for frames, marks, counters and labels. */
#include "module/api_state.h"
#include "record/notes.h"

static lua_callgrind_status check(lua_State *L, const char *text) {
    return text ? lcg_api_check_thread(L)
                : lcg_api_fail_with(LUA_CALLGRIND_BAD_ARGUMENT, "the text is NULL");
}

lua_callgrind_status lua_callgrind_frame(lua_State *L) {
    lua_callgrind_status status = lcg_api_check_thread(L);
    if (!status) {
        lcg_note_frame(lcg_profiler_find(L), L);
    }
    return status;
}

lua_callgrind_status lua_callgrind_mark(lua_State *L, const char *text) {
    lua_callgrind_status status = check(L, text);
    if (!status) {
        lcg_note_mark(lcg_profiler_find(L), L, text);
    }
    return status;
}

lua_callgrind_status lua_callgrind_counter(lua_State *L, const char *name, double value) {
    lua_callgrind_status status = check(L, name);
    if (!status) {
        lcg_note_counter(lcg_profiler_find(L), L, name, value);
    }
    return status;
}

static void set_label(lua_State *L, struct task *task) {
    lua_pushstring(L, task->argument);
    lcg_note_label(lcg_profiler_find(L), L);
}

lua_callgrind_status lua_callgrind_label(lua_State *L, const char *text) {
    struct task task = {set_label, text, LUA_CALLGRIND_FAILED};
    lua_callgrind_status status = lcg_api_check_thread(L);
    return status || !lcg_if_running(L) ? status : lcg_api_protect(L, &task);
}
