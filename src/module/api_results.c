/* The calls of the C API that give results: files and totals. */
#include <stdlib.h>

#include "base/text.h"
#include "module/api_state.h"
#include "module/export.h"

static void clear_path(char **path) {
    if (path) {
        *path = NULL;
    }
}

static lua_callgrind_status give_path(const char *written, char **path) {
    return path && written && !(*path = lcg_copy_text(written))
               ? lcg_api_fail_with(LUA_CALLGRIND_NO_MEMORY, OUT_OF_MEMORY)
               : LUA_CALLGRIND_OK;
}

lua_callgrind_status lua_callgrind_stop(lua_State *L, char **path) {
    struct error error;
    clear_path(path);
    lua_callgrind_status status = lcg_api_check_running(L, "stop");
    if (status) {
        return status;
    }
    struct profiler *profiler = lcg_api_find_profiler(L);
    return lcg_profiler_stop(profiler, L, &error)
               ? give_path(profiler->last->path, path)
               : lcg_api_fail_with(LUA_CALLGRIND_FAILED, error.message);
}

lua_callgrind_status lua_callgrind_dump(lua_State *L, char **path) {
    struct error error;
    clear_path(path);
    lua_callgrind_status status = lcg_api_check_running(L, "dump");
    if (status) {
        return status;
    }
    struct profiler *profiler = lcg_api_find_profiler(L);
    status = lcg_profiler_dump(profiler, L, &error)
                 ? give_path(profiler->current->path, path)
                 : lcg_api_fail_with(LUA_CALLGRIND_FAILED, error.message);
    lcg_api_restart_meters(profiler);
    return status;
}

/* The caller must be inside the gate, and restart the meters. */
static lua_callgrind_status choose_export(lua_State *L, struct profiler *profiler,
                                          const struct export_options *options,
                                          struct export *export) {
    struct error error;
    if (profiler->current) {
        lcg_profiler_catch_up(profiler, L);
    }
    const struct profile *profile =
        lcg_recording_profile(profiler->current ? profiler->current : profiler->last);
    *export = (struct export){.profile = profile};
    if (profile->failure) {
        return lcg_api_fail_with(LUA_CALLGRIND_FAILED, profile->failure);
    }
    return lcg_choose_export(export, profile, options, &error)
               ? LUA_CALLGRIND_OK
               : lcg_api_fail_with(LUA_CALLGRIND_BAD_ARGUMENT, error.message);
}

static lua_callgrind_status check_recorded(lua_State *L) {
    lua_callgrind_status status = lcg_api_check_thread(L);
    const struct profiler *profiler = lcg_api_find_profiler(L);
    return status || (profiler && (profiler->current || profiler->last))
               ? status
               : lcg_api_fail_with(LUA_CALLGRIND_NOT_STARTED,
                                   "callgrind has recorded nothing yet.");
}

lua_callgrind_status lua_callgrind_total(lua_State *L, const char *event, uint64_t *total) {
    if (!total) {
        return lcg_api_fail_with(LUA_CALLGRIND_BAD_ARGUMENT, "the place for the total is NULL");
    }
    *total = 0;
    lua_callgrind_status status = check_recorded(L);
    if (status) {
        return status;
    }
    struct profiler *profiler = lcg_api_find_profiler(L);
    struct export export;
    lcg_gate_enter(&profiler->exit_duty);
    status = choose_export(L, profiler, &(struct export_options){.event = event}, &export);
    *total = status ? 0 : export.profile->totals[export.event];
    lcg_gate_leave(&profiler->exit_duty);
    lcg_api_restart_meters(profiler);
    return status;
}

struct write_task {
    struct task task;
    struct export_options options;
};

static void read_write_options(lua_State *scratch, struct task *task) {
    lcg_api_push_options(scratch, task->options);
    lcg_read_file_options(scratch, lua_gettop(scratch), &((struct write_task *)task)->options);
    luaL_ref(scratch, LUA_REGISTRYINDEX); /* keeps the event's name */
}

static lua_callgrind_status write_file(lua_State *L, struct profiler *profiler, const char *file,
                                       const struct export_options *options, char **path) {
    struct export export;
    struct error error;
    lcg_gate_enter(&profiler->exit_duty);
    lua_callgrind_status status = choose_export(L, profiler, options, &export);
    if (!status) {
        char *written = lcg_write_export(profiler, &export, file, options, &error);
        status = written ? give_path(written, path)
                         : lcg_api_fail_with(LUA_CALLGRIND_FAILED, error.message);
        free(written);
    }
    lcg_gate_leave(&profiler->exit_duty);
    lcg_api_restart_meters(profiler);
    return status;
}

lua_callgrind_status lua_callgrind_write(lua_State *L, const char *file,
                                         const lua_callgrind_options *options, char **path) {
    clear_path(path);
    if (!file || !*file) {
        return lcg_api_fail_with(LUA_CALLGRIND_BAD_ARGUMENT, "the file has no name");
    }
    lua_callgrind_status status = check_recorded(L);
    status = status ? status : lcg_api_check_options(options);
    if (status) {
        return status;
    }
    lua_State *scratch = luaL_newstate();
    if (!scratch) {
        return lcg_api_fail_with(LUA_CALLGRIND_NO_MEMORY, OUT_OF_MEMORY);
    }
    struct write_task task = {.task = {read_write_options, options, LUA_CALLGRIND_BAD_ARGUMENT}};
    status = lcg_api_protect(scratch, &task.task);
    status = status ? status : write_file(L, lcg_api_find_profiler(L), file, &task.options, path);
    lua_close(scratch);
    return status;
}
