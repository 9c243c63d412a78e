/*
 * The C API. While a recording is under way we make no call in the state if we can help it: even a
 * hidden one may allocate, and the host's function would be charged for that.
 */
#include "module/api.h"

#include <stdarg.h>
#include <stdlib.h>

#include "base/text.h"
#include "module/export.h"
#include "module/holder.h"
#include "module/module.h"
#include "record/follow.h"

static _Thread_local struct error latest;

lua_callgrind_status lcg_api_fail(lua_callgrind_status status, const char *format, ...) {
    struct error error; /* an argument may be the latest message */
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(error.message, sizeof error.message, format, arguments);
    va_end(arguments);
    latest = error;
    return status;
}

const char *lua_callgrind_message(void) {
    return latest.message;
}

static lua_callgrind_status fail_with(lua_callgrind_status status, const char *message) {
    return lcg_api_fail(lcg_equal(message, OUT_OF_MEMORY) ? LUA_CALLGRIND_NO_MEMORY : status, "%s",
                        message);
}

/* In the registry of each state that we have been given. */
struct attachment {
    struct holder *holder;
    bool hidden; /* whether the profiler knows to hide `perform` */
};

/* Not a light userdata, for which LuaJIT may allocate, and not an integer, which luaL_ref owns. */
static void push_attachment_key(lua_State *L) {
    static const char landmark;
    lua_pushnumber(L, (lua_Number)(uintptr_t)&landmark + 0.5);
}

/* Raises no error. */
static struct attachment *find_attachment(lua_State *L) {
    push_attachment_key(L);
    lua_rawget(L, LUA_REGISTRYINDEX);
    struct attachment *attachment = lua_touserdata(L, -1);
    lua_pop(L, 1);
    return attachment;
}

static void attach(lua_State *L) {
    if (!find_attachment(L)) {
        struct holder *holder = lcg_holder(L);
        push_attachment_key(L);
        *(struct attachment *)lua_newuserdata(L, sizeof(struct attachment)) =
            (struct attachment){.holder = holder};
        lua_rawset(L, LUA_REGISTRYINDEX);
    }
}

static struct profiler *find_profiler(lua_State *L) {
    const struct attachment *attachment = L ? find_attachment(L) : NULL;
    return attachment && attachment->holder->ready ? attachment->holder->profiler : NULL;
}

static lua_callgrind_status check_thread(lua_State *L) {
    if (!L) {
        return fail_with(LUA_CALLGRIND_BAD_ARGUMENT, "the Lua state is NULL");
    }
    bool in_luajit_handler = VM_API == 501 && lua_status(L) == LUA_ERRERR;
    return lua_status(L) == 0 || in_luajit_handler
               ? LUA_CALLGRIND_OK
               : fail_with(LUA_CALLGRIND_BAD_ARGUMENT,
                           "the coroutine is suspended or dead: pass the thread that is running");
}

static lua_callgrind_status check_running(lua_State *L, const char *action) {
    lua_callgrind_status status = check_thread(L);
    return status || lua_callgrind_running(L)
               ? status
               : lcg_api_fail(LUA_CALLGRIND_NOT_STARTED,
                              "callgrind cannot %s as it has not started.", action);
}

/* Work that may raise an error. */
struct task {
    void (*perform)(lua_State *L, struct task *task);
    const lua_callgrind_options *options;
    lua_callgrind_status status_of_error;
};

static int perform(lua_State *L) {
    struct task *task = lua_touserdata(L, 1);
    task->perform(L, task);
    return 0;
}

static bool hide_perform(lua_State *L) {
    struct profiler *profiler = find_profiler(L);
    struct attachment *attachment = find_attachment(L);
    return !profiler || attachment->hidden ||
           (attachment->hidden = lcg_catalog_hide(&profiler->workshop.catalog, perform));
}

/* What the host's function costs from here on is its own again. */
static void restart_meters(struct profiler *profiler) {
    if (profiler->tracer.on) {
        lcg_meters_reset(&profiler->tracer.meters, &profiler->tracer.stack);
    }
}

static lua_callgrind_status protect(lua_State *L, struct task *task) {
    if (!hide_perform(L)) {
        return fail_with(LUA_CALLGRIND_NO_MEMORY, OUT_OF_MEMORY);
    }
    lua_callgrind_status status = LUA_CALLGRIND_OK;
    int result = lcg_protected_call(L, perform, task);
    if (result != 0) {
        status = fail_with(task->status_of_error, result == LUA_ERRMEM ? OUT_OF_MEMORY
                                                  : lua_type(L, -1) == LUA_TSTRING
                                                      ? lua_tostring(L, -1)
                                                      : "a hook or a finalizer raised an error");
        lua_pop(L, 1);
    }
    /* LuaJIT has no event for the return of a C function. */
    struct profiler *profiler = find_profiler(L);
    lua_Debug host;
    if (profiler && profiler->tracer.running == L && lua_getstack(L, 0, &host)) {
        profiler->tracer.counting->settle(&profiler->tracer, NULL);
        lcg_follow_frame(&profiler->tracer, L, &host, 0);
        restart_meters(profiler);
    }
    return status;
}

static void preload(lua_State *L, struct task *task) {
    (void)task;
    attach(L);
    lua_pushvalue(L, LUA_REGISTRYINDEX);
    for (const char *const *key = (const char *[]){"_LOADED", "package", "preload", NULL}; *key;
         key++) {
        lua_getfield(L, -1, *key);
        if (!lua_istable(L, -1)) {
            lcg_raise(L, "callgrind cannot be preloaded until the package library is open.");
        }
    }
    lua_pushcfunction(L, luaopen_callgrind);
    lua_setfield(L, -2, "callgrind");
}

lua_callgrind_status lua_callgrind_preload(lua_State *L) {
    lua_callgrind_status status = check_thread(L);
    return status ? status : protect(L, &(struct task){preload, NULL, LUA_CALLGRIND_FAILED});
}

int lua_callgrind_running(lua_State *L) {
    const struct profiler *profiler = find_profiler(L);
    return profiler && profiler->current;
}

#define ALREADY_STARTED "callgrind cannot start as it has already started."

static void start(lua_State *L, struct task *task) {
    struct error error;
    lcg_api_push_options(L, task->options);
    struct options options = lcg_read_options(L, lua_gettop(L));
    task->status_of_error = LUA_CALLGRIND_FAILED;
    attach(L);
    struct profiler *profiler = lcg_module_profiler(L);
    if (!hide_perform(L)) {
        lcg_raise(L, OUT_OF_MEMORY);
    } else if (profiler->current) { /* a finalizer has started one meanwhile */
        task->status_of_error = LUA_CALLGRIND_ALREADY_STARTED;
        lcg_raise(L, ALREADY_STARTED);
    } else if (!lcg_profiler_start(profiler, L, &options, &error)) {
        lcg_raise(L, error.message);
    }
}

lua_callgrind_status lua_callgrind_start(lua_State *L, const lua_callgrind_options *options) {
    lua_callgrind_status status = check_thread(L);
    status = status ? status : lcg_api_check_options(options);
    if (!status && lua_callgrind_running(L)) {
        return fail_with(LUA_CALLGRIND_ALREADY_STARTED, ALREADY_STARTED);
    }
    return status ? status : protect(L, &(struct task){start, options, LUA_CALLGRIND_BAD_ARGUMENT});
}

lua_callgrind_status lua_callgrind_pause(lua_State *L) {
    lua_callgrind_status status = check_running(L, "pause");
    if (!status) {
        lcg_profiler_pause(find_profiler(L), L);
    }
    return status;
}

static void resume(lua_State *L, struct task *task) {
    struct error error;
    (void)task;
    if (lua_callgrind_running(L) && !lcg_profiler_resume(find_profiler(L), L, &error)) {
        lcg_raise(L, error.message);
    }
}

lua_callgrind_status lua_callgrind_resume(lua_State *L) {
    lua_callgrind_status status = check_running(L, "resume");
    return status || !find_profiler(L)->paused
               ? status
               : protect(L, &(struct task){resume, NULL, LUA_CALLGRIND_FAILED});
}

static void clear_path(char **path) {
    if (path) {
        *path = NULL;
    }
}

static lua_callgrind_status give_path(const char *written, char **path) {
    return path && written && !(*path = lcg_copy_text(written))
               ? fail_with(LUA_CALLGRIND_NO_MEMORY, OUT_OF_MEMORY)
               : LUA_CALLGRIND_OK;
}

lua_callgrind_status lua_callgrind_stop(lua_State *L, char **path) {
    struct error error;
    clear_path(path);
    lua_callgrind_status status = check_running(L, "stop");
    if (status) {
        return status;
    }
    struct profiler *profiler = find_profiler(L);
    return lcg_profiler_stop(profiler, L, &error) ? give_path(profiler->last->path, path)
                                                  : fail_with(LUA_CALLGRIND_FAILED, error.message);
}

lua_callgrind_status lua_callgrind_dump(lua_State *L, char **path) {
    struct error error;
    clear_path(path);
    lua_callgrind_status status = check_running(L, "dump");
    if (status) {
        return status;
    }
    struct profiler *profiler = find_profiler(L);
    status = lcg_profiler_dump(profiler, L, &error)
                 ? give_path(profiler->current->path, path)
                 : fail_with(LUA_CALLGRIND_FAILED, error.message);
    restart_meters(profiler);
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
    if (profile->failure) {
        return fail_with(LUA_CALLGRIND_FAILED, profile->failure);
    }
    return lcg_choose_export(export, profile, options, &error)
               ? LUA_CALLGRIND_OK
               : fail_with(LUA_CALLGRIND_BAD_ARGUMENT, error.message);
}

static lua_callgrind_status check_recorded(lua_State *L) {
    lua_callgrind_status status = check_thread(L);
    const struct profiler *profiler = find_profiler(L);
    return status || (profiler && (profiler->current || profiler->last))
               ? status
               : fail_with(LUA_CALLGRIND_NOT_STARTED, "callgrind has recorded nothing yet.");
}

lua_callgrind_status lua_callgrind_total(lua_State *L, const char *event, uint64_t *total) {
    if (!total) {
        return fail_with(LUA_CALLGRIND_BAD_ARGUMENT, "the place for the total is NULL");
    }
    *total = 0;
    lua_callgrind_status status = check_recorded(L);
    if (status) {
        return status;
    }
    struct profiler *profiler = find_profiler(L);
    struct export export = {0};
    lcg_gate_enter(&profiler->exit_duty);
    status = choose_export(L, profiler, &(struct export_options){.event = event}, &export);
    *total = status ? 0 : export.profile->totals[export.event];
    lcg_gate_leave(&profiler->exit_duty);
    restart_meters(profiler);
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
        status =
            written ? give_path(written, path) : fail_with(LUA_CALLGRIND_FAILED, error.message);
        free(written);
    }
    lcg_gate_leave(&profiler->exit_duty);
    restart_meters(profiler);
    return status;
}

lua_callgrind_status lua_callgrind_write(lua_State *L, const char *file,
                                         const lua_callgrind_options *options, char **path) {
    clear_path(path);
    if (!file || !*file) {
        return fail_with(LUA_CALLGRIND_BAD_ARGUMENT, "the file has no name");
    }
    lua_callgrind_status status = check_recorded(L);
    status = status ? status : lcg_api_check_options(options);
    if (status) {
        return status;
    }
    lua_State *scratch = luaL_newstate();
    if (!scratch) {
        return fail_with(LUA_CALLGRIND_NO_MEMORY, OUT_OF_MEMORY);
    }
    struct write_task task = {.task = {read_write_options, options, LUA_CALLGRIND_BAD_ARGUMENT}};
    status = protect(scratch, &task.task);
    status = status ? status : write_file(L, find_profiler(L), file, &task.options, path);
    lua_close(scratch);
    return status;
}

lua_callgrind_status lua_callgrind_announce(lua_State *coroutine) {
    if (!coroutine) {
        return fail_with(LUA_CALLGRIND_BAD_ARGUMENT, "the coroutine is NULL");
    }
    struct profiler *profiler = find_profiler(coroutine);
    return !profiler || lcg_profiler_announce(profiler, coroutine)
               ? LUA_CALLGRIND_OK
               : fail_with(LUA_CALLGRIND_NO_MEMORY, OUT_OF_MEMORY);
}
