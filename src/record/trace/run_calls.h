/* The call and return events of run_hook.h: each ends a run, and opens or closes a frame. */
#ifndef LCG_RECORD_TRACE_RUN_CALLS_H
#define LCG_RECORD_TRACE_RUN_CALLS_H

#include "record/trace/run_instructions.h"

/* A call event can begin the function's first run, unless the frame has yet to move. */
ALWAYS_INLINE void begin_function(struct tracer *tracer, lua_State *L, const struct frame *frame) {
    struct step *step = known_run(frame, 0);
    if (LIKELY(step && !(STEPS_LUAJIT && frame->routine->vararg))) {
        begin_run(tracer, L, step, 0);
    }
}

/* Where the caller goes on after a plain call, or NONE. It never does after a message handler. */
ALWAYS_INLINE uint32_t return_index(const struct tracer *tracer, lua_State *L,
                                    const struct step *site, const void *callee) {
    bool is_handler = !STEPS_LUAJIT && callee == lcg_lua_handler(L, tracer->stepping.countdown);
    /* Up to Lua 5.2 a finalizer may run as a metamethod returns, and spoil the countdown. */
    bool may_collect = VM_API <= 502 && !STEPS_LUAJIT && site->kind != STEP_CALL;
    return is_handler || may_collect || site->kind > STEP_CALL ? NONE : site->index + site->width;
}

/* Whether a Lua frame's call is not one of several that one instruction may make. */
static bool is_plain_call(lua_State *L, uintptr_t caller) {
    uint8_t width;
    return STEPS_LUAJIT
               ? (lcg_luajit_frame_link(L, 0) & 3) == 0
               : lcg_step_kind(false, lcg_lua_instruction_of(L, caller), &width) == STEP_CALL;
}

/* How a call stands to the last instruction that ran. */
enum call_kind { CALL_UNRELATED, CALL_PLAIN, CALL_TAIL };

/* A call that is not a repeat. `site` is the last instruction that ran, if that is known. */
static NO_INLINE void follow_any_call(struct tracer *tracer, lua_State *L, lua_Debug *event,
                                      struct step *site, enum call_kind kind) {
    struct shadow_stack *stack = &tracer->stack;
    if (site && site->kind == STEP_RETURN && kind == CALL_UNRELATED) {
        lcg_stack_return(stack);
    }
    if (!site || site->kind != STEP_TAIL_CALL || !stack->top->guard) {
        tracer->tail_calling = site && site->kind == STEP_TAIL_CALL;
    }
    uint32_t depth = lcg_stack_index(stack, stack->top);
    if (!lcg_follow_call(tracer, L, event)) {
        return;
    }
    struct frame *top = stack->top;
    if (kind != CALL_UNRELATED) {
        site->edge = top->edge;
        top->return_index = return_index(tracer, L, site, lcg_callee(STEPS_LUAJIT, L, event).value);
    } else if (site && lcg_stack_index(stack, top) <= depth && !top->is_tail && top[-1].code &&
               is_plain_call(L, top[-1].key)) {
        tracer->warnings |= 1 << WARNING_RUN_BROKEN; /* A frame below has gone on unseen. */
    }
    if (MOVES_TAIL_CALLS_LATE && kind == CALL_TAIL) {
        lcg_stack_make_tail(stack, top[-1].key);
    }
    /* With no site, a tail call shows only when the frame has moved. */
    bool may_move = MOVES_TAIL_CALLS_LATE && kind == CALL_UNRELATED && top[-1].routine &&
                    !top[-1].routine->native;
    if (!stack->top->routine->native && attach_code(tracer, L, event) && !may_move) {
        begin_function(tracer, L, stack->top);
    }
}

ALWAYS_INLINE bool is_native(const struct routine *routine, struct callee callee) {
    return routine->native_code == callee.native_code &&
           (routine->builtin || routine->address == callee.value);
}

/* Most C functions call nothing, and then they need no frame, unless they are timed. */
ALWAYS_INLINE bool needs_no_frame(const struct tracer *tracer, const struct routine *routine) {
    return (routine->role == ROLE_PLAIN || (STEPS_LUAJIT && routine->role == ROLE_FOREIGN)) &&
           (LIKELY(!tracer->meters.times_calls) || routine->is_cheap);
}

ALWAYS_INLINE void begin_frameless_call(struct tracer *tracer, lua_State *L, lua_Debug *event,
                                        struct step *site) {
    site->edge->calls++;
    tracer->frameless_call = site->edge;
    tracer->frameless_key = key_of(event);
    /* If a built-in does anything but return, a call event will tell us. */
    struct step *next =
        STEPS_LUAJIT && site->edge->callee->routine->builtin && !tracer->stack.top->guard
            ? run_after_call(tracer, tracer->stack.top, tracer->frameless_return_index)
            : NULL;
    if (next) {
        begin_run(tracer, L, next, 0);
    }
}

/* Repeats the last call that was made from this place. False if this one is different. */
ALWAYS_INLINE bool repeat_call(struct tracer *tracer, lua_State *L, lua_Debug *event,
                               struct step *site, bool is_tail) {
    struct shadow_stack *stack = &tracer->stack;
    struct edge *edge = site->edge;
    struct routine *routine = edge->callee->routine;
    struct callee callee = lcg_callee(STEPS_LUAJIT, L, event);
    ASSERT(edge->caller == stack->top->node);
    if (callee.prototype ? lcg_catalog_lua_quickly(tracer->catalog, callee.prototype) != routine
                         : !is_native(routine, callee)) {
        return false;
    }
    lcg_note_closure(routine, callee.value);
    if (UNLIKELY(lcg_next_level(edge->caller, edge->callee->plain) != edge->callee->level)) {
        if (!(edge = lcg_graph_edge(stack->graph, edge->caller, edge->line, routine))) {
            return false;
        }
        site->edge = edge;
    }
    struct code *code = edge->callee->code;
    if (UNLIKELY(!code && callee.prototype)) {
        return false;
    }
    if (!code && !is_tail && needs_no_frame(tracer, routine)) {
        tracer->frameless_return_index = return_index(tracer, L, site, callee.value);
        begin_frameless_call(tracer, L, event, site);
        return true;
    }
    struct frame *frame = lcg_stack_push(stack, routine, edge, key_of(event));
    if (UNLIKELY(!frame)) {
        return false;
    }
    edge->calls++;
    frame->return_index = return_index(tracer, L, site, callee.value);
    if (code) {
        frame->code = code;
        frame->bytecode = lcg_bytecode(STEPS_LUAJIT, callee.prototype, routine->vararg);
        frame->guard = frame[-1].guard;
    }
    if (UNLIKELY(is_tail)) {
        frame->marks = code ? frame[-1].marks : 0;
        lcg_stack_make_tail(stack, frame[-1].key);
    }
    if (code) {
        begin_function(tracer, L, stack->top);
    } else if (routine->role != ROLE_PLAIN) {
        lcg_follow_native(tracer, L, event);
        stop_if_failed(tracer);
    }
    return true;
}

ALWAYS_INLINE bool is_tail_call(const struct frame *top, lua_State *L, const lua_Debug *event,
                                const struct step *site) {
    if (LIKELY(site->kind != STEP_TAIL_CALL)) {
        return false;
    }
    /* Up to Lua 5.3 the callee may also be a message handler, or C, which takes over no frame. */
    return MOVES_TAIL_CALLS_LATE
               ? lcg_lua_caller_key(event) == top->key &&
                     lcg_lua_is_tail_callee(L, event, top->bytecode + site->index)
               : top->key == key_of(event) &&
                     (STEPS_LUAJIT ? !top->guard : event->event == EVENT_TAIL_CALL);
}

/*
 * A built-in such as table.sort calls one function over and over. It runs no instruction between,
 * so unless it has other costs, the frame that has just returned can serve again.
 */
ALWAYS_INLINE bool repeat_callback(struct tracer *tracer, lua_State *L, const lua_Debug *event) {
    struct frame *top = tracer->stack.top;
    const struct routine *caller = top[-1].routine;
    struct callee callee = lcg_callee(STEPS_LUAJIT, L, event);
    if (top->key != key_of(event) || top->is_tail || !caller || !caller->native ||
        caller->role != ROLE_PLAIN || tracer->meters.counters ||
        lcg_caller_key(STEPS_LUAJIT, L, event) != top[-1].key || !callee.prototype ||
        lcg_catalog_lua_quickly(tracer->catalog, callee.prototype) != top->routine) {
        return false;
    }
    lcg_note_closure(top->routine, callee.value);
    top->edge->calls++;
    top->bytecode = lcg_bytecode(STEPS_LUAJIT, callee.prototype, top->routine->vararg);
    begin_function(tracer, L, top);
    return true;
}

/* Ends the run at the instruction that made the call, and opens the callee's frame. */
ALWAYS_INLINE void handle_call(struct tracer *tracer, lua_State *L, lua_Debug *event) {
    uintptr_t caller = STEPS_LUAJIT ? 0 : lcg_lua_caller_key(event);
    resolve_return_run(tracer, L, caller == tracer->stack.top->key);
    open_frameless_call(tracer, L);
    struct frame *top = tracer->stack.top;
    if (LIKELY(tracer->run_last)) {
        cut_run_here(tracer, L, caller == top->key);
    }
    struct step *site = tracer->run_last;
    enum call_kind kind = CALL_UNRELATED;
    tracer->run_last = NULL;
    *countdown(tracer, L) = 1;
    if (LIKELY(site)) {
        bool is_child = STEPS_LUAJIT ? lcg_luajit_is_called_by(L, top->bytecode + site->index)
                                     : caller == top->key;
        top->line = site->line;
        kind = is_tail_call(top, L, event, site) ? CALL_TAIL : is_child ? CALL_PLAIN : kind;
        if (LIKELY(kind != CALL_UNRELATED)
                ? site->edge && repeat_call(tracer, L, event, site, kind == CALL_TAIL)
                : site->kind == STEP_RETURN && repeat_callback(tracer, L, event)) {
            return;
        }
    }
    follow_any_call(tracer, L, event, site, kind);
    stop_if_failed(tracer);
}

/* Other events are ignored. The thread's last hook may still have one on its way. */
static NO_INLINE void on_call(struct tracer *tracer, lua_State *L, lua_Debug *event) {
    if (LIKELY(lcg_is_call_event(event))) {
        handle_call(tracer, L, event);
    }
    if (UNLIKELY(tracer->meters.counters)) {
        lcg_meters_reset(&tracer->meters, &tracer->stack);
    }
    lcg_event_end(tracer->gate);
}

/* A return matters to the meters if C goes on after it, or if it ends a call that is timed. */
static NO_INLINE void on_return(struct tracer *tracer, lua_State *L, lua_Debug *event) {
    struct shadow_stack *stack = &tracer->stack;
    bool is_top = stack->top->key == key_of(event);
    bool leads_to_lua = is_top ? stack->top->code && stack->top->return_index != NONE
                               : tracer->frameless_call && !tracer->run_last &&
                                     tracer->frameless_key == key_of(event);
    if (!leads_to_lua) {
        uint32_t next = is_top ? stack->top->return_index : NONE;
        resolve_return_run(tracer, L, is_top);
        open_frameless_call(tracer, L);
        if (tracer->run_last) { /* by a memory error, if at all */
            cut_run_here(tracer, L, false);
        }
        tracer->run_last = NULL;
        *countdown(tracer, L) = 1;
        struct step *step = lcg_follow_return(tracer, L, event) && next != NONE && stack->top->code
                                ? known_run(stack->top, next)
                                : NULL;
        if (step) {
            begin_run(tracer, L, step, 0);
        }
        stop_if_failed(tracer);
        lcg_meters_reset(&tracer->meters, stack);
    }
    lcg_event_end(tracer->gate);
}

#endif
