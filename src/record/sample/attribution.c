/*
 * A safe point comes after its ticks, and the thread may have moved on. So the stack is read with
 * corrections: without a function that has only just been called, or with one that has returned.
 */
#include "record/sample/attribution.h"

static bool capture_arguments(void *data, lua_State *thread, lua_Debug *frame,
                              const struct routine *routine) {
    struct sampler *sampler = data;
    return lcg_capture_hold(&sampler->capture, sampler->recorder.store, thread, frame,
                            routine->parameters);
}

static void take_sample(struct sampler *sampler, const struct safe_point *point,
                        enum vm_state activity, struct stack_request request) {
    struct store *store = sampler->recorder.store;
    uint32_t weight = point->weights[activity];
    if (weight == 0 || sampler->has_failed) {
        return;
    }
    request.depth = sampler->recorder.options->depth;
    request.visit = sampler->capture.is_on && !point->is_abandoned ? capture_arguments : NULL;
    request.data = sampler;
    enum stack_outcome outcome =
        lcg_read_call_stack(&sampler->stack, sampler->recorder.state, point->L, request);
    if (outcome == STACK_READ && activity == STATE_INTERPRETER &&
        sampler->stack.frames.items[0].routine->native) {
        activity = STATE_C;
    }
    if (outcome == STACK_READ && lcg_store_add_sample(store, &sampler->stack, weight, activity)) {
        lcg_capture_mark_record(&sampler->capture, store);
    } else if (outcome != STACK_IS_IN_PROFILER) {
        sampler->has_failed = true;
        store->warnings |= 1 << WARNING_OUT_OF_MEMORY;
    }
}

/*
 * LuaJIT has no safe point inside C, the collector or the compiler, so those get a frame that says
 * so. Without `lines`, the ticks may come from anywhere in a loop that has just ended. They then go
 * to the function's first line, unless there is no sign of compiled code.
 */
static void take_luajit_samples(struct sampler *sampler, const struct safe_point *point) {
    const uint32_t *weights = point->weights;
    bool lines = sampler->recorder.options->lines;
    int unsure_line = lines ? CURRENT_LINE : FIRST_LINE, call_line = unsure_line;
    enum whence whence = WHENCE_UNKNOWN;
    if (weights[STATE_C] && (lines || !weights[STATE_COMPILED])) {
        whence = lcg_luajit_whence(&sampler->recorder.state->vm.layout, point->L, &call_line);
    }
    bool has_moved_on = weights[STATE_COMPILED] || weights[STATE_C];
    struct stack_request requests[STATE_COUNT] = {
        [STATE_COMPILED] = {.line = unsure_line},
        [STATE_INTERPRETER] = {.line = has_moved_on ? unsure_line : CURRENT_LINE},
        [STATE_C] = {.line = call_line, .extra_name = NAME_SOME_C},
        [STATE_COLLECTOR] = {.line = call_line, .extra_name = NAME_COLLECTOR},
        [STATE_COMPILER] = {.line = unsure_line, .extra_name = NAME_COMPILER},
    };
    if (whence == WHENCE_C_CALLER) { /* The C function is still on the stack, and has called Lua. */
        requests[STATE_C] = (struct stack_request){.skips_top = true};
    }
    for (enum vm_state activity = 0; activity < STATE_COUNT; activity++) {
        take_sample(sampler, point, activity, requests[activity]);
    }
}

void lcg_attribute_ticks(struct sampler *sampler, const struct safe_point *point) {
    struct recorder *recorder = &sampler->recorder;
    if (point->is_abandoned) {
        take_sample(sampler, point, STATE_COMPILED, (struct stack_request){.line = FIRST_LINE});
        return;
    }
    uint64_t reads_before = recorder->store->figures[FIGURE_STACK_READS];
    if (recorder->state->vm.luajit) {
        take_luajit_samples(sampler, point);
    } else {
        take_sample(sampler, point, STATE_INTERPRETER,
                    (struct stack_request){.skips_top = point->is_call});
    }
    /* Names are looked for as the reads reach 1, 2, 4, 8..., so that this costs ever less. */
    uint64_t reads = recorder->store->figures[FIGURE_STACK_READS];
    if (recorder->options->watches_names && (reads ^ reads_before) > reads_before) {
        lcg_state_scan_if_due(recorder->state);
    }
}
