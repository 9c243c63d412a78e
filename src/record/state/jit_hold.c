/*
 * LuaJIT refuses to switch its compiler inside a finalizer, and cannot without memory. A release
 * that fails therefore sets a hook, which tries again at each event until it succeeds.
 */
#include "record/state/jit_hold.h"

#include "record/state/state.h"

const char *lcg_jit_hold(struct state *state, lua_State *L) {
    struct jit_hold *jit = &state->jit;
    bool is_on;
    const char *refusal =
        lcg_jit_ask(&state->vm, L, &is_on) ? lcg_jit_set(&state->vm, L, false) : OUT_OF_MEMORY;
    if (!refusal) {
        jit->is_wanted = is_on || (jit->is_held && jit->is_wanted);
        jit->is_held = state->vm.luajit;
    }
    return refusal;
}

static bool try_to_release(struct state *state, lua_State *L) {
    struct jit_hold *jit = &state->jit;
    jit->is_held = jit->is_held && jit->is_wanted && lcg_jit_set(&state->vm, L, true) != NULL;
    return !jit->is_held;
}

static void on_shared_event(void *data, lua_State *L, lua_Debug *event, enum shared_event kind) {
    struct state *state = data;
    (void)event;
    (void)kind;
    if (try_to_release(state, L)) {
        lcg_hooks_end(&state->hooks, L);
    }
}

static void on_event(lua_State *L, lua_Debug *event) {
    struct state *state = lcg_state_find(L);
    if (state && state->hooks.in_use && state->hooks.user.alone.function == on_event) {
        on_shared_event(state, L, event, SHARED_USUAL);
    }
    lcg_hooks_pass_on(L, event);
}

void lcg_jit_release(struct state *state, lua_State *L) {
    if (!try_to_release(state, L)) {
        struct hook_user user = {.alone = {on_event, RELAY_EVENTS | LUA_MASKLINE, 1},
                                 .on_shared = on_shared_event,
                                 .period = 1,
                                 .data = state};
        lcg_hooks_begin(&state->hooks, L, user);
        lcg_hooks_take(&state->hooks, L);
    }
}
