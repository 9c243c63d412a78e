/*
 * The hook that counts by runs; see runs.h. One module serves LuaJIT and Lua 5.1, and an event can
 * afford no test of which it is. So this is compiled once for each, by a file that
 * defines STEPS_LUAJIT, and RUN_COUNTERS as the name of its two ways of counting.
 *
 * Each `on_` function leaves the gate itself, so that the call of it can be a jump.
 */
#ifndef LCG_RECORD_TRACE_RUN_HOOK_H
#define LCG_RECORD_TRACE_RUN_HOOK_H

#include "record/trace/count_runs.h"
#include "record/trace/dispatch.h"
#include "record/trace/follow.h"
#include "record/trace/run_meters.h"
#include "record/trace/threads.h"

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
    bool may_have_moved = MOVES_TAIL_CALLS_LATE && !tracer->run_last && stack->top->code &&
                          lcg_has_run_nothing(stack);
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

ALWAYS_INLINE enum top_state state_of_top(const struct tracer *tracer, const lua_Debug *event) {
    uintptr_t key = tracer->stack.top->key;
    if (!STEPS_LUAJIT && lcg_is_call_event(event)) {
        return lcg_lua_caller_key(event) == key ? TOP_WAITS : TOP_IS_GONE;
    }
    return !STEPS_LUAJIT && key_of(event) == key ? TOP_RUNS : TOP_IS_GONE;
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

/* Whether a frame of Lua 5.1 to 5.5 lies under the C function or finalizer that is running. */
static bool lies_below(const struct frame *frame, lua_State *L) {
    enum { NEAR_THE_TOP = 64 };
    lua_Debug real;
    for (int level = 1; level < NEAR_THE_TOP && lua_getstack(L, level, &real); level++) {
        if (key_of(&real) == frame->key) {
            return true;
        }
    }
    return false;
}

/* A finalizer takes the record of a call that has returned, so the caller's place has to tell. */
static bool top_lies_below(const struct tracer *tracer, lua_State *L) {
    const struct frame *top = tracer->stack.top;
    return !STEPS_LUAJIT && tracer->run_last && lies_below(top, L) &&
           (!tracer->after_return ||
            lcg_lua_instruction_of(L, top[-1].key) + 1 == top[-1].bytecode + top->return_index);
}

/*
 * A finalizer may stop the tracer, or on Lua 5.1 to 5.5 resume a coroutine, in the middle of a run.
 * Runs are charged to their own steps, so nothing is left over for the top frame's line.
 */
static void settle(struct tracer *tracer, lua_State *next) {
    bool may_look =
        tracer->is_on && !tracer->avoids_lua && tracer->threads.count <= MAX_HELD_THREADS;
    lua_State *L = may_look ? tracer->running : NULL;
    if (UNLIKELY(tracer->meters.time_began)) {
        place_time(tracer, lcg_clock(), L && next && lua_status(L) == LUA_YIELD);
    }
    L = STEPS_LUAJIT && next ? next : L; /* the countdown is one for all threads */
    L = L && (tracer->run_last || has_new_bytes(tracer)) && lcg_is_our_hook(lua_gethook(L)) ? L
                                                                                            : NULL;
    if (has_new_bytes(tracer)) {
        place_allocations(tracer, L, next,
                          L && top_lies_below(tracer, L) ? TOP_WAITS : TOP_IS_GONE);
    }
    if (L && tracer->after_return) {
        resolve_return_run(tracer, L, top_lies_below(tracer, L));
    }
    tracer->after_return = NULL;
    open_frameless_call(tracer, L);
    if (L && tracer->run_last) {
        if (STEPS_LUAJIT && next && !tracer->stack.top->guard &&
            tracer->run_last->kind != STEP_RETURN) {
            tracer->warnings |=
                1 << WARNING_RUN_BROKEN; /* Finalizers may have a thread to themselves. */
        }
        cut_run_here(tracer, L, tracer->run_last != tracer->run_first && top_lies_below(tracer, L));
    }
    if (L) {
        *countdown(tracer, L) = 1;
    }
    if (tracer->run_last) {
        tracer->stack.top->line = tracer->run_last->line;
    }
    tracer->run_last = NULL;
    tracer->stack.settled = tracer->stack.now;
}

/* Each of the two hooks has its own key; see shortcuts.h. */
ALWAYS_INLINE const void *shortcut_key(lua_State *L, bool is_metered) {
    return lcg_global_state(STEPS_LUAJIT, L) + is_metered;
}

ALWAYS_INLINE void on_known_thread(struct tracer *tracer, lua_State *L, lua_Debug *event,
                                   bool is_metered) {
    if (is_metered) {
        if (tracer->meters.time_began) {
            place_time(tracer, lcg_clock(), false);
        }
        if (has_new_bytes(tracer)) {
            place_allocations(tracer, L, L, state_of_top(tracer, event));
        }
        lcg_dispatch_watch_deadline(tracer);
    }
    if (event->event == LUA_HOOKCOUNT) {
        if (tracer->stack.top->key == key_of(event)) {
            on_top_frame(tracer, L, event);
        } else {
            on_other_frame(tracer, L, event);
        }
    } else if (is_metered && !STEPS_LUAJIT && event->event == LUA_HOOKRET) {
        on_return(tracer, L, event);
    } else {
        on_call(tracer, L, event);
    }
}

/* For an event on another thread; or, with no tracer, for one that has to go through dispatch.c. */
static NO_INLINE void on_slow_event(struct tracer *tracer, lua_State *L, lua_Debug *event,
                                    bool is_metered) {
    if (tracer) {
        settle(tracer, L);
    }
    if (!tracer || !lcg_threads_switch(tracer, L, event)) {
        const struct counting *both = RUN_COUNTERS;
        tracer = lcg_dispatch(L, event, both + is_metered, shortcut_key(L, is_metered));
    }
    if (tracer) {
        on_known_thread(tracer, L, event, is_metered);
    }
}

/* The hook. Its usual event needs no call at all. */
ALWAYS_INLINE void on_event(lua_State *L, lua_Debug *event, bool is_metered) {
    struct tracer *tracer = lcg_shortcut_find(shortcut_key(L, is_metered));
    if (UNLIKELY(!tracer || !lcg_event_begin(tracer->gate))) {
        on_slow_event(NULL, L, event, is_metered);
    } else if (UNLIKELY(tracer->running != L)) {
        on_slow_event(tracer, L, event, is_metered);
    } else {
        on_known_thread(tracer, L, event, is_metered);
    }
}

static void on_plain_event(lua_State *L, lua_Debug *event) {
    on_event(L, event, false);
}

static void on_metered_event(lua_State *L, lua_Debug *event) {
    on_event(L, event, true);
}

#endif
