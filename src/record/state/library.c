/* The stand-ins for debug.sethook, debug.gethook, os.exit, some of the jit library, and the makers
 * of coroutines. */
#include "record/state/library.h"

#include <stdatomic.h>

#include "record/hook/debug_hooks.h"
#include "record/state/thread_labels.h"
#include "vm/stand_ins.h"

/* They are the same in every state, and a stand-in may be called after its profiler has gone. */
static _Atomic(lua_CFunction) originals[ORIGINAL_COUNT];

static int sethook(lua_State *L) {
    struct hooks *hooks = lcg_hooks_find(L);
    lua_CFunction original = originals[ORIGINAL_SETHOOK];
    return hooks ? lcg_hooks_call_sethook(hooks, L, original) : original(L);
}

static int gethook(lua_State *L) {
    struct hooks *hooks = lcg_hooks_find(L);
    lua_CFunction original = originals[ORIGINAL_GETHOOK];
    return hooks ? lcg_hooks_call_gethook(hooks, L, original) : original(L);
}

/* NULL unless a recorder is keeping the compiler off. */
static struct jit_hold *find_hold(lua_State *L) {
    struct state *state = lcg_state_find(L);
    return state && state->jit.is_held ? &state->jit : NULL;
}

static int jit_status(lua_State *L) {
    int results = originals[ORIGINAL_JIT_STATUS](L);
    const struct jit_hold *hold = find_hold(L);
    if (hold) {
        lua_pushboolean(L, hold->is_wanted);
        lua_replace(L, -1 - results);
    }
    return results;
}

/* The original raises the errors, and the compiler is off again before any instruction runs. */
static int switch_jit(lua_State *L, enum original which) {
    int results = originals[which](L);
    struct jit_hold *hold = find_hold(L);
    if (hold && lua_isnoneornil(L, 1)) {
        hold->is_wanted = which == ORIGINAL_JIT_ON;
        originals[ORIGINAL_JIT_OFF](L);
    }
    return results;
}

static int jit_on(lua_State *L) {
    return switch_jit(L, ORIGINAL_JIT_ON);
}

static int jit_off(lua_State *L) {
    return switch_jit(L, ORIGINAL_JIT_OFF);
}

/* The event of a flush does not say who asked for it. */
static int jit_flush(lua_State *L) {
    struct state *state = lcg_state_find(L);
    if (!state || !lua_isnoneornil(L, 1) || !state->jit_watch.is_attached ||
        lcg_luajit_is_in_finalizer(L)) {
        return originals[ORIGINAL_JIT_FLUSH](L);
    }
    state->jit_watch.is_program_flushing = true;
    int results = originals[ORIGINAL_JIT_FLUSH](L);
    state->jit_watch.is_program_flushing = false;
    return results;
}

static int jit_attach(lua_State *L) {
    originals[ORIGINAL_JIT_ATTACH](L);
    struct state *state = lcg_state_find(L);
    if (state) {
        lcg_jit_watch_reattach(state, L);
    }
    return 0;
}

/* An exit handler may not read the Lua state, so this is the last moment to look at it. */
static int exit_process(lua_State *L) {
    struct state *state = lcg_state_find(L);
    if (state) {
        state->exit_status = lua_isboolean(L, 1) ? !lua_toboolean(L, 1) : (int)lua_tointeger(L, 1);
        state->take_last_look(state, L);
    }
    return originals[ORIGINAL_EXIT](L);
}

static int make_coroutine(lua_State *L, enum original which) {
    int results = originals[which](L), top = lua_gettop(L);
    const struct state *state = lcg_state_find(L);
    if (state && state->has_labels) {
        lcg_push_label(state, L);
        if (which == ORIGINAL_CREATE || !lua_getupvalue(L, top, 1)) {
            lua_pushvalue(L, top);
        }
        if (lua_isthread(L, -1) && !lua_isnil(L, -2)) {
            lcg_set_label(state, L);
        }
        lua_settop(L, top);
    }
    return results;
}

static int create(lua_State *L) {
    return make_coroutine(L, ORIGINAL_CREATE);
}

static int wrap(lua_State *L) {
    return make_coroutine(L, ORIGINAL_WRAP);
}

static const struct stand_in models[ORIGINAL_COUNT] = {
    [ORIGINAL_SETHOOK] = {"debug", "sethook", NULL, sethook},
    [ORIGINAL_GETHOOK] = {"debug", "gethook", NULL, gethook},
    [ORIGINAL_JIT_STATUS] = {"jit", "status", NULL, jit_status},
    [ORIGINAL_JIT_ON] = {"jit", "on", NULL, jit_on},
    [ORIGINAL_JIT_OFF] = {"jit", "off", NULL, jit_off},
    [ORIGINAL_JIT_FLUSH] = {"jit", "flush", NULL, jit_flush},
    [ORIGINAL_JIT_ATTACH] = {"jit", "attach", NULL, jit_attach},
    [ORIGINAL_EXIT] = {"os", "exit", NULL, exit_process},
    [ORIGINAL_CREATE] = {"coroutine", "create", NULL, create},
    [ORIGINAL_WRAP] = {"coroutine", "wrap", NULL, wrap},
};

static void install(const struct vm *vm, lua_State *L, size_t first, size_t end) {
    struct stand_in stand_ins[ORIGINAL_COUNT];
    for (size_t at = first; at < end; at++) {
        stand_ins[at] = models[at];
        originals[at] = stand_ins[at].original = vm->originals[at];
    }
    lcg_install_stand_ins(vm, L, stand_ins + first, end - first);
}

void lcg_library_install(struct vm *vm, lua_State *L) {
    for (size_t at = 0; at < ORIGINAL_COUNT; at++) {
        if (!lcg_builtins_add_alias(&vm->builtins, models[at].library, models[at].name,
                                    models[at].replacement)) {
            luaL_error(L, OUT_OF_MEMORY);
        }
    }
    install(vm, L, 0, ORIGINAL_CREATE);
}

void lcg_library_pass_labels_on(const struct vm *vm, lua_State *L) {
    install(vm, L, ORIGINAL_CREATE, ORIGINAL_COUNT);
}
