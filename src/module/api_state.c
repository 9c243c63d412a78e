#include "module/api_state.h"

#include "module/holder.h"
#include "module/module.h"
#include "record/follow.h"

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

void lcg_api_attach(lua_State *L) {
    if (!find_attachment(L)) {
        struct holder *holder = lcg_holder(L);
        push_attachment_key(L);
        *(struct attachment *)lua_newuserdata(L, sizeof(struct attachment)) =
            (struct attachment){.holder = holder};
        lua_rawset(L, LUA_REGISTRYINDEX);
    }
}

struct profiler *lcg_api_find_profiler(lua_State *L) {
    const struct attachment *attachment = L ? find_attachment(L) : NULL;
    return attachment ? attachment->holder->profiler : NULL;
}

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
    const struct profiler *profiler = status ? NULL : lcg_api_find_profiler(L);
    if (profiler && lcg_profiler_why_busy(profiler)) {
        return lcg_api_fail(LUA_CALLGRIND_FAILED, BUSY_FORMAT, action,
                            lcg_profiler_why_busy(profiler));
    }
    return status || lua_callgrind_running(L)
               ? status
               : lcg_api_fail(LUA_CALLGRIND_NOT_STARTED, NOT_STARTED_FORMAT, action);
}

static int perform(lua_State *L) {
    struct task *task = lua_touserdata(L, 1);
    task->perform(L, task);
    return 0;
}

bool lcg_api_hide_perform(lua_State *L) {
    struct profiler *profiler = lcg_api_find_profiler(L);
    struct attachment *attachment = find_attachment(L);
    return !profiler || attachment->hidden ||
           (attachment->hidden = lcg_catalog_hide(&profiler->workshop.catalog, perform));
}

void lcg_api_restart_meters(struct profiler *profiler) {
    lcg_gate_enter(&profiler->exit_duty);
    if (profiler->tracer.on) {
        lcg_meters_reset(&profiler->tracer.meters, &profiler->tracer.stack);
    }
    lcg_gate_leave(&profiler->exit_duty);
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
    /* LuaJIT has no event for the return of a C function. */
    struct profiler *profiler = lcg_api_find_profiler(L);
    lua_Debug host;
    if (profiler && profiler->tracer.running == L && lua_getstack(L, 0, &host)) {
        lcg_gate_enter(&profiler->exit_duty);
        profiler->tracer.counting->settle(&profiler->tracer, NULL);
        lcg_follow_frame(&profiler->tracer, L, &host, 0);
        lcg_api_restart_meters(profiler);
        lcg_gate_leave(&profiler->exit_duty);
    }
    return status;
}
