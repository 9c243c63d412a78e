/*
 * The extra events, for run_hook.h. The allocator notes the countdown with each request, and that
 * tells which instruction of the run made it. Time is only ever that of the top frame.
 */
#ifndef LCG_RECORD_TRACE_RUN_METERS_H
#define LCG_RECORD_TRACE_RUN_METERS_H

#include "record/trace/runs.h"

/* What is known of the top frame. On LuaJIT the countdown says all, and this is always the first.
 */
enum top_state { TOP_IS_GONE, TOP_RUNS, TOP_WAITS /* for a function that it has called */ };

static void charge_bytes(struct shadow_stack *stack, uint32_t line, uint64_t bytes) {
    if (lcg_top_has_costs(stack)) {
        uint32_t own_line = stack->top->line;
        stack->top->line = line;
        lcg_stack_line(stack)->of[COUNTER_ALLOCATED] += bytes;
        stack->top->line = own_line;
        stack->now.of[COUNTER_ALLOCATED] += bytes;
    }
}

/* For bytes that were requested with so many instructions of the run still to come. */
static void place_bytes(struct tracer *tracer, int left, uint64_t bytes) {
    struct shadow_stack *stack = &tracer->stack;
    const struct step *step = tracer->run_last ? step_with_left(tracer, left) : NULL;
    struct edge *call = tracer->frameless_call;
    if (STEPS_LUAJIT && step && step->kind == STEP_RETURN && !tracer->after_return) {
        tracer->run_last = NULL; /* A return allocates nothing, so it was the caller. */
        tracer->frameless_call = NULL;
        lcg_stack_return(stack);
        charge_bytes(stack, stack->top->line, bytes);
    } else if (step || !call) {
        charge_bytes(stack, step ? step->line : stack->top->line, bytes);
    } else if (lcg_stack_push(stack, call->callee->routine, call, tracer->frameless_key)) {
        charge_bytes(stack, stack->top->line, bytes);
        lcg_stack_pop(stack);
    }
}

/*
 * The instructions of the run that have not begun. The countdown is lower than that after a
 * finalizer, or after an arithmetic instruction's fallback.
 */
static int left_in_frame(const struct tracer *tracer, lua_State *L) {
    const struct frame *top = tracer->stack.top;
    ptrdiff_t reached = lcg_lua_instruction_of(L, top->key) - top->bytecode;
    int left = 0;
    for (const struct step *step = tracer->run_first; step <= tracer->run_last;
         step += step->width) {
        left += step->index > reached;
    }
    return left;
}

/*
 * In the order in which they were requested, which is from the highest countdown to the lowest.
 * `hooked` is the thread of the event, whose stack may have grown for it. Both threads may be NULL.
 */
static NO_INLINE void place_allocations(struct tracer *tracer, lua_State *L, lua_State *hooked,
                                        enum top_state top) {
    struct allocations *allocations = tracer->meters.allocations;
    bool top_lives = top != TOP_IS_GONE;
    int least_left = top == TOP_WAITS && tracer->run_last ? left_in_frame(tracer, L) : 0;
    if (hooked) {
        allocations->by_countdown[allocations->last_countdown] -= (uint64_t)lcg_defer_stack_growth(
            &tracer->meters.stack_debts, allocations, tracer->vm, hooked);
    }
    for (uint64_t in_use = allocations->in_use; in_use;) {
        int at = MAX_COUNTDOWN - __builtin_clzll(in_use);
        in_use &= ~((uint64_t)1 << at);
        if (L && at <= length_after_return(tracer) && has_returned(tracer, L, top_lives)) {
            resolve_return_run(tracer, L, top_lives);
        }
        if (allocations->by_countdown[at] > 0) {
            place_bytes(tracer, MAX(at - length_after_return(tracer) - 1, least_left),
                        allocations->by_countdown[at]);
        }
    }
    lcg_meters_reset_bytes(&tracer->meters);
}

/* `may_defer` if the running thread has yielded, so that the time may be its resumer's. */
static NO_INLINE void place_time(struct tracer *tracer, uint64_t now, bool may_defer) {
    struct shadow_stack *stack = &tracer->stack;
    stack->settled = stack->now;
    lcg_meters_add_time(&tracer->meters, stack, now);
    if (may_defer) {
        lcg_meters_defer_time(&tracer->meters, stack);
    }
    lcg_stack_settle(stack);
}

ALWAYS_INLINE bool has_new_bytes(const struct tracer *tracer) {
    return tracer->meters.allocations && tracer->meters.allocations->in_use;
}

#endif
