#include "module/interrupt.h"

#include "os/signals.h"

struct diversion {
    lua_State *thread;
    struct hook hook; /* the one that it had */
};

static struct profiler *watched;
static struct diversion main_thread, coroutine;

static void on_safe_point(lua_State *L, lua_Debug *event);

static void divert(struct diversion *diversion) {
    lua_State *thread = diversion->thread;
    if (thread && lua_gethook(thread) != on_safe_point) {
        diversion->hook = lcg_hook_of(thread);
        lcg_hooks_swap(&watched->tracer.hooks, thread,
                       (struct hook){on_safe_point, diversion->hook.mask | LUA_MASKCOUNT, 1});
    }
}

static void undo(lua_State *thread, const struct diversion *diversion) {
    if (thread && lua_gethook(thread) == on_safe_point) {
        lcg_hooks_swap(&watched->tracer.hooks, thread, diversion->hook);
    }
}

/* Runs in the signal handler. As in the interpreter, an interrupt is for the main thread. */
static void alert(enum request request) {
    divert(&main_thread);
    if (request == REQUEST_END) {
        coroutine.thread = watched->tracer.running ? watched->tracer.running : lcg_sampled_thread();
        divert(&coroutine);
    }
}

static void on_safe_point(lua_State *L, lua_Debug *event) {
    struct tracer *tracer = &watched->tracer;
    undo(main_thread.thread, &main_thread);
    undo(coroutine.thread, &coroutine);
    undo(L, &main_thread); /* a new coroutine may have inherited this hook */
    enum request request = watched->current ? lcg_signals_take() : REQUEST_NONE;
    if (request == REQUEST_END) {
        lcg_profiler_finish(watched, L);
    } else if (request == REQUEST_INTERRUPT) {
        if (tracer->on) {
            tracer->counting->settle(tracer, NULL);
        }
        lua_sethook(L, lua_gethook(L), lua_gethookmask(L), lua_gethookcount(L));
        /* Word for word what each interpreter raises. */
        luaL_where(L, tracer->vm->luajit ? 0 : 1);
        lua_pushliteral(L, "interrupted!");
        lua_concat(L, 2);
        lua_error(L);
    } else if (lua_gethook(L)) {
        lua_gethook(L)(L, event);
    }
}

void lcg_interrupt_watch(struct profiler *profiler, lua_State *L) {
    watched = profiler;
    main_thread.thread = L;
    /* The tracer must not take it for another tool's hook. */
    lcg_hooks_recognise(&profiler->tracer.hooks, on_safe_point);
    lcg_signals_catch(alert);
}
