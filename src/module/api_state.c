/* Checks the thread that a host gives, and runs what may raise an error in a protected call. */
#include "module/api_state.h"

lua_callgrind_status lcg_api_check_thread(lua_State *L) {
    if (!L) {
        return lcg_api_fail_with(LUA_CALLGRIND_BAD_ARGUMENT, "the Lua state is NULL");
    }
    bool in_luajit_handler = VM_API == 501 && lua_status(L) == LUA_ERRERR;
    return lua_status(L) == 0 || in_luajit_handler
               ? LUA_CALLGRIND_OK
               : lcg_api_fail_with(
                     LUA_CALLGRIND_BAD_ARGUMENT,
                     "the coroutine is suspended or dead: pass the thread that is running");
}

lua_callgrind_status lcg_api_check_running(lua_State *L, const char *action) {
    lua_callgrind_status status = lcg_api_check_thread(L);
    const char *why_busy = status ? NULL : lcg_profiler_why_busy(lcg_profiler_find(L));
    if (why_busy) {
        return lcg_api_fail(LUA_CALLGRIND_FAILED, BUSY_FORMAT, action, why_busy);
    }
    return status || lcg_if_running(L)
               ? status
               : lcg_api_fail(LUA_CALLGRIND_NOT_STARTED, NOT_STARTED_FORMAT, action);
}

static int perform(lua_State *L) {
    struct task *task = lua_touserdata(L, 1);
    task->perform(L, task);
    return 0;
}

bool lcg_api_hide_perform(lua_State *L) {
    struct profiler *profiler = lcg_profiler_find(L);
    return !profiler || lcg_profiler_hide(profiler, perform);
}

lua_callgrind_status lcg_api_protect(lua_State *L, struct task *task) {
    if (!lcg_api_hide_perform(L)) {
        return lcg_api_fail_with(LUA_CALLGRIND_NO_MEMORY, OUT_OF_MEMORY);
    }
    lua_callgrind_status status = LUA_CALLGRIND_OK;
    int result = lcg_protected_call(L, perform, task);
    if (result != 0) {
        status =
            lcg_api_fail_with(task->status_of_error, result == LUA_ERRMEM ? OUT_OF_MEMORY
                                                     : lua_type(L, -1) == LUA_TSTRING
                                                         ? lua_tostring(L, -1)
                                                         : "a hook or a finalizer raised an error");
        lua_pop(L, 1);
    }
    lcg_profiler_skip_own_work(lcg_profiler_find(L), L);
    return status;
}
