/* Wraps the interpreter's handler of SIGINT, and replaces the hook that it sets. */
#include "record/hook/interrupt.h"

#include <stdatomic.h>

static _Atomic(lua_State *) watched;
static atomic_bool is_luajit, may_be_interpreter;

static void set_programs_hook(lua_State *L, struct hook own) {
    if (lcg_is_our_hook(lua_gethook(L))) {
        lcg_relay_hook(L, own);
    } else {
        lcg_set_unrelayed_hook(L, own);
    }
}

/* Word for word what each interpreter raises. */
static void raise_interrupt(lua_State *L, lua_Debug *event) {
    (void)event;
    set_programs_hook(L, (struct hook){0});
    luaL_where(L, is_luajit ? 0 : 1);
    lua_pushliteral(L, "interrupted!");
    lua_concat(L, 2);
    lua_error(L);
}

static void on_interrupt(void (*handler)(int), int number) {
    lua_State *L = watched;
    struct hook before = L ? lcg_hook_of(L) : (struct hook){0};
    lua_Hook own_before = L ? lcg_programs_hook(L).function : NULL;
    int countdown = L ? lcg_hook_countdown(L) : 0;
    if (handler) {
        handler(number);
    }
    if (!L) {
        return;
    }
    struct hook own = lcg_programs_hook(L);
    bool is_interpreters = may_be_interpreter && own.function != own_before && own.count == 1 &&
                           (own.mask & RELAY_EVENTS) == RELAY_EVENTS;
    if (!handler || is_interpreters) {
        lcg_set_hook(L, before, countdown);
        set_programs_hook(L, (struct hook){raise_interrupt, RELAY_EVENTS, 1});
    } else if (!lcg_is_our_hook(lua_gethook(L)) && lcg_is_our_hook(before.function)) {
        lcg_set_hook(L, before, countdown);
        lcg_relay_hook(L, own);
    }
}

void lcg_interrupt_with_errand(const struct hooks *hooks, lua_Hook function) {
    lua_State *L = hooks->main_thread;
    struct hook own = L ? lcg_programs_hook(L) : (struct hook){0};
    if (L && !own.function && !own.mask && !hooks->being_set && !hooks->is_showing &&
        !lcg_relays_are_being_set()) {
        set_programs_hook(L, (struct hook){function, RELAY_EVENTS, 1});
    }
}

void lcg_interrupt_end_errand(lua_State *L, lua_Hook function) {
    if (lcg_programs_hook(L).function == function) {
        set_programs_hook(L, (struct hook){0});
    }
}

interrupt_wrapper *lcg_interrupt_watch(const struct hooks *hooks) {
    lua_State *main_thread = hooks->main_thread, *nobody = NULL;
    is_luajit = hooks->vm->luajit;
    may_be_interpreter = lcg_hooks_in_interpreter(hooks) || hooks->lua.size == 0;
    atomic_compare_exchange_strong(&watched, &nobody, main_thread);
    return main_thread && watched == main_thread ? on_interrupt : NULL;
}

void lcg_interrupt_forget(lua_State *main_thread) {
    atomic_compare_exchange_strong(&watched, &main_thread, NULL);
}
