/* The calls of the C API that begin and steer a recording. */
#include "module/api_state.h"
#include "module/module.h"
#include "os/destination.h"

static void preload(lua_State *L, struct task *task) {
    (void)task;
    lcg_module_attach(L);
    if (!lcg_preload_module(L)) {
        lcg_raise(L, "callgrind cannot be preloaded until the package library is open.");
    }
}

lua_callgrind_status lua_callgrind_preload(lua_State *L) {
    lua_callgrind_status status = lcg_api_check_thread(L);
    return status ? status
                  : lcg_api_protect(L, &(struct task){preload, NULL, LUA_CALLGRIND_FAILED});
}

int lua_callgrind_running(lua_State *L) {
    return L && lcg_if_running(L);
}

static void start(lua_State *L, struct task *task) {
    struct error error;
    lcg_module_attach(L);
    lcg_holder_profiler(L);
    if (!lcg_api_hide_perform(L)) {
        lcg_raise(L, OUT_OF_MEMORY);
    } else if (lcg_if_running(L)) { /* a finalizer has started one meanwhile */
        task->status_of_error = LUA_CALLGRIND_ALREADY_STARTED;
        lcg_raise(L, ALREADY_STARTED);
    } else if (!lcg_try_to_start(L, task->argument, 0, &error)) {
        lcg_raise(L, error.message);
    }
}

lua_callgrind_status lua_callgrind_start(lua_State *L, const lua_callgrind_options *options) {
    struct error error;
    struct options chosen = {.file = DEFAULT_FILE};
    lua_callgrind_status status = lcg_api_check_thread(L);
    status = status ? status : lcg_api_read_options(options, lcg_start_rules, &chosen);
    if (status) {
        return status;
    }
    if (lcg_if_running(L)) {
        return lcg_api_fail_with(LUA_CALLGRIND_ALREADY_STARTED, ALREADY_STARTED);
    }
    return lcg_check_options(&chosen, &error)
               ? lcg_api_protect(L, &(struct task){start, &chosen, LUA_CALLGRIND_FAILED})
               : lcg_api_fail_with(LUA_CALLGRIND_BAD_ARGUMENT, error.message);
}

lua_callgrind_status lua_callgrind_pause(lua_State *L) {
    lua_callgrind_status status = lcg_api_check_running(L, "pause");
    if (!status) {
        lcg_profiler_pause(lcg_profiler_find(L), L);
    }
    return status;
}

static void resume(lua_State *L, struct task *task) {
    struct error error;
    (void)task;
    if (lua_callgrind_running(L) && !lcg_profiler_resume(lcg_profiler_find(L), L, &error)) {
        lcg_raise(L, error.message);
    }
}

lua_callgrind_status lua_callgrind_resume(lua_State *L) {
    lua_callgrind_status status = lcg_api_check_running(L, "resume");
    return status || !lcg_profiler_is_paused(lcg_profiler_find(L))
               ? status
               : lcg_api_protect(L, &(struct task){resume, NULL, LUA_CALLGRIND_FAILED});
}

lua_callgrind_status lua_callgrind_announce(lua_State *coroutine) {
    if (!coroutine) {
        return lcg_api_fail_with(LUA_CALLGRIND_BAD_ARGUMENT, "the coroutine is NULL");
    }
    struct profiler *profiler = lcg_profiler_find(coroutine);
    return !profiler || lcg_profiler_announce(profiler, coroutine)
               ? LUA_CALLGRIND_OK
               : lcg_api_fail_with(LUA_CALLGRIND_NO_MEMORY, OUT_OF_MEMORY);
}
