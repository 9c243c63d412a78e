/* The count events of run_hook.h: each finds its frame, and begins or learns a run. */
#ifndef LCG_RECORD_TRACE_RUN_INSTRUCTIONS_H
#define LCG_RECORD_TRACE_RUN_INSTRUCTIONS_H

#include "record/trace/follow.h"
#include "record/trace/runs.h"

enum { MOVES_TAIL_CALLS_LATE = VM_MOVES_TAIL_CALLS_LATE && !STEPS_LUAJIT };

/* LuaJIT does not keep the handler in one place, so the frames that lead here have to tell. */
static bool luajit_lacks_handler(const struct tracer *tracer, lua_State *L) {
    const struct frame *top = tracer->stack.top, *frame = top - 1;
    uintptr_t called_from_c = top->key;
    if (lua_status(L) != 0) { /* inside a handler */
        return GUARDED;
    }
    for (; frame[1].is_tail || (frame->routine && !frame->routine->native); frame--) {
        if (frame->code) {
            return frame->guard;
        }
        called_from_c = frame->key ? frame->key : called_from_c;
    }
    enum role role = frame->routine ? frame->routine->role : ROLE_FOREIGN;
    if (role == ROLE_PCALL || role == ROLE_XPCALL) {
        return role == ROLE_PCALL;
    }
    enum handler handler =
        lcg_luajit_handler(L, tracer->stepping.handler, top->key - called_from_c);
    if (handler == HANDLER_INHERITED && frame->routine && frame[-1].code) {
        return frame[-1].guard;
    }
    return handler != HANDLER_SET;
}

/* Whether an error in the top frame might call no message handler. */
static bool needs_guard(const struct tracer *tracer, lua_State *L) {
    return STEPS_LUAJIT ? luajit_lacks_handler(tracer, L)
                        : !lcg_lua_handler_place(L, tracer->stepping.countdown);
}

/* Tells the top frame, which is the event's and runs Lua, what its code is, unless it is ours. */
static bool attach_code(struct tracer *tracer, lua_State *L, lua_Debug *event) {
    struct frame *top = tracer->stack.top;
    const void *prototype = lcg_callee(STEPS_LUAJIT, L, event).prototype;
    if (!top->edge || !prototype) {
        return false;
    }
    struct node *node = top->node;
    if (!node->code && !ARRAY_PUSH(tracer->stepped, node)) {
        return lcg_tracer_fail(tracer);
    }
    node->code = &node->routine->codes[node->level];
    top->guard = needs_guard(tracer, L);
    top->bytecode = lcg_bytecode(STEPS_LUAJIT, prototype, node->routine->vararg);
    top->code = node->code;
    return true;
}

static void stop_if_failed(struct tracer *tracer) {
    if (UNLIKELY(tracer->stack.failed)) {
        lcg_shortcut_drop(&tracer->shortcut);
    }
}

/* In a count event of that frame. */
ALWAYS_INLINE size_t index_in(const struct tracer *tracer, const struct frame *frame, lua_State *L,
                              const lua_Debug *event) {
    return (size_t)(lcg_instruction(STEPS_LUAJIT, &tracer->stepping, L, event) - frame->bytecode);
}

/* Until every instruction of a run has been seen, each gets an event and is charged by itself. */
static void learn_instruction(struct tracer *tracer, lua_State *L, lua_Debug *event) {
    const struct frame *top = tracer->stack.top;
    uint32_t index = (uint32_t)index_in(tracer, top, L, event);
    lua_getinfo(L, "l", event);
    if (STEPS_LUAJIT && top->marks & MARK_EXPOSED) {
        lcg_follow_exposed(tracer, L);
    }
    struct step *step =
        lcg_steps_learn(top->code, index, top->bytecode + index,
                        (uint32_t)MAX(event->currentline, 0), top->guard, STEPS_LUAJIT);
    if (!step) {
        lcg_tracer_fail(tracer);
    } else if (step->runs[top->guard].length) {
        begin_run(tracer, L, step, 1);
    } else {
        step->adjustment++;
        tracer->stack.now.of[COUNTER_INSTRUCTIONS]++;
        tracer->run_first = tracer->run_last = step;
    }
}

ALWAYS_INLINE struct step *run_at_event(const struct tracer *tracer, lua_State *L,
                                        const lua_Debug *event) {
    const struct frame *top = tracer->stack.top;
    return top->code ? known_run(top, index_in(tracer, top, L, event)) : NULL;
}

/*
 * Two things can leave a run with no event: a memory error, which calls no handler, and on LuaJIT
 * a finalizer whose coroutine dies, after which the finalizer's instructions use up the countdown.
 * Either shows as a count event at a place that the run does not lead to.
 */
static bool is_stray(const struct tracer *tracer, lua_State *L, const lua_Debug *event) {
    const struct frame *top = tracer->stack.top,
                       *frame = lcg_stack_find(&tracer->stack, key_of(event));
    if (!frame) {
        return STEPS_LUAJIT && !top->guard && key_of(event) > top->key;
    }
    size_t index = index_in(tracer, frame, L, event);
    if (frame == top) {
        return STEPS_LUAJIT && index > tracer->run_first->index &&
               index <= tracer->run_last->index &&
               lcg_luajit_jump_target(top->bytecode + tracer->run_last->index) !=
                   top->bytecode + index;
    }
    return frame[1].return_index != NONE && frame[1].return_index != index;
}

static NO_INLINE void on_any_instruction(struct tracer *tracer, lua_State *L, lua_Debug *event) {
    if (tracer->run_last && is_stray(tracer, L, event)) {
        tracer->warnings |= 1 << WARNING_RUN_BROKEN;
    }
    tracer->run_last = NULL;
    tracer->frameless_call = NULL;
    if ((tracer->stack.top->key == key_of(event) || lcg_follow_instruction(tracer, L, event)) &&
        (run_at_event(tracer, L, event) || attach_code(tracer, L, event))) {
        struct step *step = run_at_event(tracer, L, event);
        lcg_meters_reset_bytes(&tracer->meters);
        if (step) {
            begin_run(tracer, L, step, 1);
        } else {
            learn_instruction(tracer, L, event);
        }
    }
    stop_if_failed(tracer);
    lcg_event_end(tracer->gate);
}

/* The usual event: a known run in the top frame. */
ALWAYS_INLINE void on_top_frame(struct tracer *tracer, lua_State *L, lua_Debug *event) {
    struct step *step = run_at_event(tracer, L, event);
    bool may_stray = STEPS_LUAJIT && (uintptr_t)step > (uintptr_t)tracer->run_first &&
                     (uintptr_t)step <= (uintptr_t)tracer->run_last;
    if (UNLIKELY(!step || may_stray)) {
        on_any_instruction(tracer, L, event);
    } else {
        begin_run(tracer, L, step, 1);
        lcg_event_end(tracer->gate);
    }
}

/* The usual return: the frame below goes on. */
static NO_INLINE void on_other_frame(struct tracer *tracer, lua_State *L, lua_Debug *event) {
    struct shadow_stack *stack = &tracer->stack;
    uintptr_t key = key_of(event);
    resolve_return_run(tracer, L, false);
    bool may_have_moved = MOVES_TAIL_CALLS_LATE && !tracer->run_last && stack->top->routine &&
                          !stack->top->routine->native && lcg_has_run_nothing(stack);
    if (stack->top->routine && stack->top[-1].key == key && !may_have_moved) {
        lcg_stack_pop(stack);
        tracer->run_last = NULL;
    }
    if (UNLIKELY(stack->top->key != key)) {
        on_any_instruction(tracer, L, event);
    } else {
        on_top_frame(tracer, L, event);
    }
}

#endif
