/* Stores the stack of a tick, and on LuaJIT charges it to what kept that code from being compiled.
 */
#include "record/sample/attribution.h"

#include "record/state/recall.h"

static bool capture_arguments(void *data, lua_State *thread, lua_Debug *frame,
                              const struct routine *routine) {
    struct sampler *sampler = data;
    return lcg_capture_hold(&sampler->capture, sampler->recorder.store, thread, frame,
                            routine->parameters);
}

/*
 * The bytecode of a frame's function still shows that the compiler leaves it alone, but not why.
 * jit.off does not reach the functions that it calls.
 */
static uint32_t find_silent_cause(struct state *state, lua_State *thread, lua_Debug *frame,
                                  bool is_innermost) {
    struct logged_cause cause = {.reason = REASON_BLACKLISTED_EARLIER};
    lua_getinfo(thread, "fl", frame);
    if (!lua_iscfunction(thread, -1)) {
        const void *prototype = lcg_prototype(&state->vm.layout, lua_topointer(thread, -1));
        if (!lcg_luajit_is_excluded(prototype)) {
            cause.line = lcg_luajit_blacklisted_at(prototype, (uint32_t)frame->currentline);
        } else if (is_innermost) {
            cause.reason = REASON_EXCLUDED;
            cause.line = (uint32_t)MAX(lcg_luajit_line(prototype, prototype), 1);
        }
        cause.routine = cause.line ? lcg_catalog_function(&state->catalog, thread) : NULL;
    }
    lua_pop(thread, 1);
    struct jit_log *log = &state->jit_watch.log;
    bool is_news = cause.routine && cause.routine->role != ROLE_HIDDEN &&
                   !lcg_jit_log_has_heard(log, cause.routine, cause.line);
    return is_news ? lcg_jit_log_add_cause(log, cause) : NONE;
}

static void explain_interpreter(struct sampler *sampler, const struct stack_request *request,
                                uint32_t weight) {
    struct state *state = sampler->recorder.state;
    struct jit_log *log = &state->jit_watch.log;
    const struct resumers *resumers = &request->resumers;
    uint32_t cause =
        lcg_jit_log_explain(log, sampler->stack.frames.items, sampler->stack.frames.count);
    lua_State *thread = resumers->count ? resumers->threads[resumers->count - 1] : NULL;
    lua_Debug frame;
    for (int at = 0; thread && lcg_jit_log_is_weak(log, cause) && at < MAX_EXPLAINED_FRAMES &&
                     lua_getstack(thread, request->level + at, &frame);
         at++) {
        uint32_t silent = find_silent_cause(state, thread, &frame, at + request->inner_count == 0);
        cause = silent == NONE ? cause : silent;
    }
    lcg_jit_log_charge_interpreter(log, cause, weight);
}

static void take_sample(struct sampler *sampler, const struct safe_point *point) {
    struct state *state = sampler->recorder.state;
    struct store *store = sampler->recorder.store;
    enum vm_state activity = point->moment.activity;
    struct stack_request request;
    lcg_recall_stack(&request, state, point);
    request.depth = sampler->recorder.options->depth;
    request.visit = sampler->capture.is_on ? capture_arguments : NULL;
    request.data = sampler;
    enum stack_outcome outcome = lcg_read_call_stack(&sampler->stack, state, &request);
    if (outcome == STACK_IS_IN_PROFILER) {
        return;
    }
    bool is_in_lua = activity == STATE_INTERPRETER || activity == STATE_COMPILED;
    if (outcome == STACK_READ && is_in_lua && sampler->stack.frames.items[0].routine->native) {
        activity = STATE_C;
    }
    if (outcome != STACK_READ ||
        !lcg_store_add_sample(store, &sampler->stack, point->weight, activity)) {
        sampler->has_failed = true;
        store->warnings |= 1 << WARNING_OUT_OF_MEMORY;
        return;
    }
    lcg_capture_mark_record(&sampler->capture, store);
    if (state->jit_watch.is_attached && activity == STATE_COMPILER) {
        lcg_jit_log_charge_compiler(&state->jit_watch.log, point->weight);
    } else if (state->jit_watch.is_attached && activity == STATE_INTERPRETER && store->jit_was_on) {
        explain_interpreter(sampler, &request, point->weight);
    }
}

void lcg_attribute_ticks(struct sampler *sampler, const struct safe_point *point) {
    struct recorder *recorder = &sampler->recorder;
    uint64_t reads_before = recorder->store->figures[FIGURE_STACK_READS];
    if (point->weight > 0 && !sampler->has_failed) {
        take_sample(sampler, point);
    }
    /* Names are looked for as the reads reach 1, 2, 4, 8..., so that this costs ever less. */
    uint64_t reads = recorder->store->figures[FIGURE_STACK_READS];
    if (point->L && recorder->options->watches_names && (reads ^ reads_before) > reads_before) {
        lcg_state_scan_if_due(recorder->state);
    }
}
