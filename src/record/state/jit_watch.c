/* Switches the checks, and turns the events of the compiler into entries of the log. */
#include "record/state/jit_watch.h"

#include "os/system.h"
#include "record/state/state.h"
#include "vm/trace_events.h"

/* The arguments of a handler. Those of a start go on with the parent of a side trace. */
enum { EVENT = 1, FUNCTION = 3, POSITION, ERROR, PARENT = ERROR, ERROR_DETAIL };

struct place_in_code {
    struct routine *routine; /* NULL if it is unknown */
    const uint32_t *prototype, *instruction;
};

static struct place_in_code place_of_event(struct state *state, lua_State *L) {
    if (!lua_isfunction(L, FUNCTION) || lua_iscfunction(L, FUNCTION)) {
        return (struct place_in_code){0};
    }
    const uint32_t *prototype = lcg_prototype(&state->vm.layout, lua_topointer(L, FUNCTION));
    size_t position = (size_t)lua_tointeger(L, POSITION);
    if (position >= (size_t)(lcg_code_of(true, prototype).end - prototype)) {
        return (struct place_in_code){0};
    }
    lua_pushvalue(L, FUNCTION);
    struct routine *routine = lcg_catalog_function(&state->catalog, L);
    lua_pop(L, 1);
    return (struct place_in_code){routine, prototype, prototype + position};
}

static void set_checks(const struct jit_watch *watch, lua_State *L, bool are_on) {
    if (watch->is_on && watch->sets_checks) {
        lcg_luajit_set_checks(L, are_on ? CHECKS_ON_EACH_LINE : CHECKS_NONE);
    }
}

/* The checks make machine code about a sixth longer, which must not be what causes a flush. */
static void make_room_for_checks(struct jit_watch *watch, lua_State *L) {
    int32_t *limit = watch->is_on && watch->sets_checks ? lcg_luajit_code_limit(L) : NULL;
    if (limit && *limit != watch->raised_code_limit && *limit < INT32_MAX / 2) {
        watch->programs_code_limit = *limit;
        watch->raised_code_limit = *limit += *limit / 4;
    }
}

static void restore_code_limit(struct jit_watch *watch, lua_State *L) {
    int32_t *limit = watch->raised_code_limit ? lcg_luajit_code_limit(L) : NULL;
    if (limit && *limit == watch->raised_code_limit) {
        *limit = watch->programs_code_limit;
    }
    watch->raised_code_limit = 0;
}

static void on_start(struct state *state, lua_State *L) {
    struct jit_watch *watch = &state->jit_watch;
    struct place_in_code place = place_of_event(state, L);
    struct region attempt = {place.routine, .is_side = lua_isnumber(L, PARENT)};
    if (place.routine) {
        attempt.start = (uint32_t)(place.instruction - place.prototype);
        attempt.lines = lcg_luajit_loop_lines(place.prototype, attempt.is_side ? place.prototype
                                                                               : place.instruction);
        watch->attempt_instruction = *place.instruction;
    }
    watch->snapshots.has_allocated = false;
    watch->attempt_start = place.routine ? place.instruction : NULL;
    watch->attempt_has_checks =
        !lcg_jit_log_start(&watch->log, attempt) && watch->is_on && watch->sets_checks;
    set_checks(watch, L, watch->attempt_has_checks);
    make_room_for_checks(watch, L); /* The program may have set a limit of its own. */
}

/* OpenResty's fork names the innermost function, even one of C. Its caller is on our stack. */
static void place_in_caller(struct state *state, lua_State *L, struct logged_cause *cause) {
    lua_Debug frame;
    for (int level = 1; !cause->routine && level <= 4 && lua_getstack(L, level, &frame); level++) {
        lua_getinfo(L, "fl", &frame);
        if (frame.currentline > 0) {
            cause->routine = lcg_catalog_function(&state->catalog, L);
            cause->line = cause->routine ? (uint32_t)frame.currentline : 0;
        }
        lua_pop(L, 1);
    }
}

static struct logged_cause cause_of_abort(struct state *state, lua_State *L) {
    lua_Integer number = lua_type(L, ERROR) == LUA_TNUMBER ? lua_tointeger(L, ERROR) : REASON_ERROR;
    struct place_in_code place = place_of_event(state, L);
    struct logged_cause cause = {
        number >= 0 && number < LUAJIT_REASONS ? (enum jit_reason)number : REASON_UNKNOWN,
        .routine = place.routine,
        .line = place.routine ? (uint32_t)lcg_luajit_line(place.prototype, place.instruction) : 0};
    if (lua_iscfunction(L, FUNCTION)) {
        place_in_caller(state, L, &cause);
    }
    if (cause.reason == REASON_BYTECODE) {
        lua_Integer op = lua_tointeger(L, ERROR_DETAIL);
        cause.reason = op == LJ_FNEW   ? REASON_CLOSURE
                       : op == LJ_UCLO ? REASON_UPVALUE
                       : op == LJ_VARG ? REASON_VARARGS
                                       : REASON_BYTECODE;
    } else if (cause.reason == REASON_BLACKLISTED && place.routine &&
               lcg_luajit_is_excluded(place.prototype)) {
        cause.reason =
            REASON_CALLS_EXCLUDED; /* LuaJIT blacklists such a function once it is hot. */
    } else if (cause.reason == REASON_BUILTIN && lua_iscfunction(L, ERROR_DETAIL)) {
        uintptr_t code = lcg_native_code(&state->vm.layout, L, ERROR_DETAIL);
        cause.detail = lcg_native_builtin(&state->vm.builtins, code).name;
    }
    return cause;
}

static void on_abort(struct state *state, lua_State *L) {
    struct jit_watch *watch = &state->jit_watch;
    struct logged_cause cause = cause_of_abort(state, L);
    bool is_blacklisted = watch->attempt_start && !watch->log.attempt.is_side &&
                          (uint8_t)*watch->attempt_start != (uint8_t)watch->attempt_instruction;
    watch->lacked_code_memory = cause.reason == REASON_NO_CODE_MEMORY;
    lcg_jit_log_abort(&watch->log, cause, is_blacklisted, watch->attempt_has_checks);
}

static void follow(struct state *state, lua_State *L, const char *event) {
    struct jit_watch *watch = &state->jit_watch;
    if (strcmp(event, "start") == 0) {
        watch->lacked_code_memory = false;
        on_start(state, L);
        return;
    }
    if (strcmp(event, "stop") == 0) {
        lcg_jit_log_success(&watch->log);
    } else if (strcmp(event, "abort") == 0) {
        on_abort(state, L);
    } else if (strcmp(event, "flush") != 0) {
        lcg_jit_log_start(&watch->log, (struct region){0}); /* Its outcome will not be known. */
    } else {
        lcg_inlined_clear(&watch->inlined);
        lcg_jit_log_flush(&watch->log, watch->is_program_flushing  ? REASON_FLUSH_BY_PROGRAM
                                       : watch->lacked_code_memory ? REASON_FLUSH_FOR_MEMORY
                                                                   : REASON_FLUSH_FOR_TRACES);
    }
    watch->attempt_start = NULL;
    set_checks(watch, L, true);
}

static void on_event(lua_State *L) {
    struct state *state = lcg_state_find(L);
    if (state) {
        lcg_gate_enter(&state->exit_handler);
        follow(state, L, lua_type(L, EVENT) == LUA_TSTRING ? lua_tostring(L, EVENT) : "");
        lcg_gate_leave(&state->exit_handler);
    }
}

static bool wants_instructions(lua_State *L) {
    const struct state *state = lcg_state_find(L);
    return state && state->jit_watch.follows_allocations;
}

static void on_instruction(lua_State *L) {
    enum { RECORDED_FUNCTION = 2 };
    struct state *state = lcg_state_find(L);
    if (!state || !state->jit_watch.follows_allocations) {
        return;
    }
    lcg_snapshot_after_allocation(&state->jit_watch.snapshots, &state->vm.layout,
                                  &state->vm.builtins, L);
    if (lua_isfunction(L, RECORDED_FUNCTION) && !lua_iscfunction(L, RECORDED_FUNCTION)) {
        lcg_gate_enter(&state->exit_handler);
        lua_pushvalue(L, RECORDED_FUNCTION);
        lcg_inlined_note(&state->jit_watch.inlined, &state->catalog, L);
        lua_pop(L, 1);
        lcg_gate_leave(&state->exit_handler);
    }
}

static const struct vm *find_vm(lua_State *L) {
    const struct state *state = lcg_state_find(L);
    return state ? &state->vm : NULL;
}

void lcg_jit_watch_prepare(struct state *state, lua_State *L) {
    static const struct trace_listener listener = {on_event, on_instruction, wants_instructions,
                                                   find_vm};
    lcg_jit_log_init(&state->jit_watch.log);
    if (!lcg_has_trace_events(&state->vm)) {
        return;
    }
    lcg_trace_events_prepare(state->catalog.helper, L, &listener);
    if (!lcg_catalog_hide(&state->catalog, lcg_on_trace_event) ||
        !lcg_catalog_hide(&state->catalog, lcg_on_recorded_instruction)) {
        luaL_error(L, OUT_OF_MEMORY);
    }
}

/* Without memory, there is just no log. */
static void attach(struct state *state, lua_State *L) {
    struct jit_watch *watch = &state->jit_watch;
    watch->is_attached = watch->is_attached || (lcg_has_trace_events(&state->vm) &&
                                                lcg_trace_events_attach(state->catalog.helper, L));
}

void lcg_jit_watch_begin(struct state *state, lua_State *L, bool sets_checks) {
    enum { SOON_NANOSECONDS = 250000000 };
    struct jit_watch *watch = &state->jit_watch;
    watch->is_frequent = watch->ended_at && lcg_clock() - watch->ended_at < SOON_NANOSECONDS;
    bool lacks_checks =
        sets_checks && lcg_luajit_set_checks(L, CHECKS_ON_EACH_LINE) != CHECKS_ON_EACH_LINE;
    bool follows_allocations = state->safe_points.user.follows_allocator;
    if (lacks_checks || (follows_allocations && !watch->follows_allocations)) {
        lcg_jit_flush_all(&state->vm, L);
    }
    watch->follows_allocations |= follows_allocations;
    watch->is_on = true;
    watch->sets_checks = sets_checks;
    watch->log.last_flush = NONE;
    attach(state, L);
}

void lcg_jit_watch_end(struct state *state, lua_State *L, bool will_return) {
    struct jit_watch *watch = &state->jit_watch;
    watch->ended_at = lcg_clock();
    if (will_return || watch->is_frequent) {
        return;
    }
    set_checks(watch, L, false);
    restore_code_limit(watch, L);
    watch->is_on = watch->follows_allocations = false;
    lcg_inlined_clear(&watch->inlined);
    if (watch->sets_checks) {
        lcg_jit_flush_all(&state->vm, L);
    }
    if (watch->is_attached && !watch->stays_attached) {
        lcg_trace_events_detach(state->catalog.helper, L);
        watch->is_attached = false;
    }
}

void lcg_jit_watch_stay_attached(struct state *state, lua_State *L) {
    state->jit_watch.stays_attached = true;
    attach(state, L);
}

void lcg_jit_watch_reattach(struct state *state, lua_State *L) {
    if (state->jit_watch.is_attached) {
        state->jit_watch.is_attached = false;
        attach(state, L);
    }
}
