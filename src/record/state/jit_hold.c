/*
 * LuaJIT refuses to switch its compiler inside a finalizer, and cannot without memory. A release
 * that fails therefore sets a hook, which tries again at each event until it succeeds.
 */
#include "record/state/jit_hold.h"

#include "record/state/state.h"

/* The first hold is full, and shows whether the host can be trusted. */
bool lcg_jit_may_hold_partly(struct state *state) {
    struct jit_hold *jit = &state->jit;
    if (jit->holds == 0 || jit->must_be_full) {
        return false;
    }
    if (!jit->was_studied && jit->is_wanted) {
        jit->traces = lcg_jit_study(&state->vm);
        jit->was_studied = true;
    }
    return jit->traces.proved;
}

static void set_partial(struct state *state, bool is_partial) {
    state->jit.is_partial = is_partial;
    state->catalog.flush_round = is_partial ? state->jit.holds : 0;
}

const char *lcg_jit_hold(struct state *state, lua_State *L) {
    struct jit_hold *jit = &state->jit;
    bool is_on;
    if (!state->vm.luajit) {
        return NULL;
    }
    const char *refusal =
        lcg_jit_ask(&state->vm, L, &is_on) ? lcg_jit_set(&state->vm, L, false) : OUT_OF_MEMORY;
    if (refusal) {
        return refusal;
    }
    jit->is_wanted = is_on || (jit->is_held && jit->is_wanted);
    jit->is_held = true;
    /* After an error in a hook of the program's, a call may give no event. */
    bool is_partial = lcg_jit_may_hold_partly(state) && !lcg_programs_hook(L).mask;
    jit->holds += 1 + (jit->holds == UINT32_MAX);
    set_partial(state, is_partial);
    if (is_partial) {
        jit->hot_counts = *lcg_hot_counts(&jit->traces, L);
    } else if (!lcg_jit_flush_all(&state->vm, L)) {
        lcg_jit_release(state, L);
        return OUT_OF_MEMORY;
    }
    return NULL;
}

void lcg_jit_distrust_host(struct state *state, lua_State *L) {
    state->jit.must_be_full = true;
    if (state->jit.is_partial && lcg_jit_flush_all(&state->vm, L)) {
        set_partial(state, false);
    }
}

/* Without its counts, code that runs a little in each frame would never be compiled. */
static bool try_to_release(struct state *state, lua_State *L) {
    struct jit_hold *jit = &state->jit;
    jit->is_held = jit->is_held && jit->is_wanted && lcg_jit_set(&state->vm, L, true) != NULL;
    if (jit->is_partial) {
        *lcg_hot_counts(&jit->traces, L) = jit->hot_counts;
        set_partial(state, false);
    }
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
