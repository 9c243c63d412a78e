/*
 * Counts by runs. A run goes from any instruction to the next that may go elsewhere. The VM counts
 * down to its next count event, and we set that countdown, so one event serves a whole run:
 *
 *   1  local d = x - y    SUB     event: charge 4, and let 4 instructions pass
 *   2  local e = d * d    MUL
 *   3  if e < r then      LT, JMP
 *   4    hit()            ...     event: the next run begins, here or after the `if`
 *
 * A run is charged in advance, so whatever interrupts it must take back the rest. If x has a __sub,
 * its call event comes when only SUB has run. The countdown (LuaJIT) or the frame's saved address
 * (Lua 5.4) tells how far the run got, and cut_run takes the other 3 back. After every call event
 * the countdown is 1 again, or covers a run of the callee.
 *
 * An error shows itself by the call of its message handler. Where there may be none, a frame is
 * *guarded*: its runs also end at each instruction that may raise one, so none is ever cut unseen.
 *
 * There are no return events. The next event's frame shows what has returned.
 *
 * The invariant: while `run_last` is set, the top frame is inside the run from `run_first` to it,
 * all of which has been charged, and the countdown ends at the instruction after it.
 */
#include "record/trace/count_runs.h"

#include "record/trace/dispatch.h"
#include "record/trace/follow.h"
#include "record/trace/steps.h"
#include "record/trace/threads.h"

/* The step at that index if the run from it is known, and else NULL. */
ALWAYS_INLINE struct step *known_run(const struct code *code, size_t index, bool guard) {
    return index < code->steps.count && code->steps.items[index].runs[guard].length
               ? &code->steps.items[index]
               : NULL;
}

/* Returns the run's length. */
ALWAYS_INLINE int charge_run(struct tracer *tracer, struct step *step, bool guard) {
    const struct run *run = &step->runs[guard];
    ASSERT(run->length > 0 && !tracer->after_return);
    step->begun[guard]++;
    tracer->stack.now.of[COUNTER_INSTRUCTIONS] += run->length;
    tracer->run_first = step;
    tracer->run_last = step + run->last;
    return run->length;
}

/*
 * `already_counted` is 1 in a count event, whose instruction is the run's first, and 0 in a call
 * event. On LuaJIT, a run that returns goes on into the caller's next one, with no event between.
 */
ALWAYS_INLINE void begin_run(struct tracer *tracer, lua_State *L, struct step *step, bool guard,
                             int already_counted) {
    const struct frame *top = tracer->stack.top;
    int length = charge_run(tracer, step, guard);
    if (step->runs[guard].returns && top->return_index != NONE && STEPS_LUAJIT &&
        (tracer->after_return = known_run(top[-1].code, top->return_index, top[-1].guard))) {
        length += tracer->after_return->runs[top[-1].guard].length;
    }
    lcg_set_countdown(&tracer->stepping, L, length + 1 - already_counted);
}

/* At the next event: the countdown tells which of those two runs is the one under way. */
ALWAYS_INLINE void resolve_return_run(struct tracer *tracer, lua_State *L) {
    struct step *next = tracer->after_return;
    if (!next || !STEPS_LUAJIT) {
        return;
    }
    int countdown = lcg_countdown(&tracer->stepping, L);
    bool guard = tracer->stack.top[-1].guard;
    tracer->after_return = NULL;
    if (LIKELY(countdown <= next->runs[guard].length)) {
        lcg_stack_pop(&tracer->stack);
        charge_run(tracer, next, guard);
    } else {
        lcg_set_countdown(&tracer->stepping, L, countdown - next->runs[guard].length);
    }
}

/* Ends the run under way after the instruction `reached`, and takes back what has not run. */
static void cut_run(struct tracer *tracer, const struct step *reached) {
    struct step *step = tracer->run_first, *last = tracer->run_last;
    uint64_t *now = &tracer->stack.now.of[COUNTER_INSTRUCTIONS];
    ASSERT(reached + 1 >= step && reached < last);
    for (tracer->run_last = NULL; step <= last; step += step->width) {
        /* An arithmetic instruction that fails runs its fallback as one more. */
        int change = step > reached ? -1 : step->width == 2 && step + 1 == reached;
        step->adjustment += change;
        *now += (uint64_t)(int64_t)change;
        tracer->run_last = step <= reached ? step : tracer->run_last;
    }
}

/* On Lua 5.4 a finalizer runs the countdown down, so there we ask the frame, which must live. */
ALWAYS_INLINE void cut_run_here(struct tracer *tracer, lua_State *L) {
    const struct frame *top = tracer->stack.top;
    ptrdiff_t left = STEPS_LUAJIT ? lcg_countdown(&tracer->stepping, L) - 1
                                  : tracer->run_last->index -
                                        (lcg_instruction_of_frame(top->key) - top->bytecode);
    if (UNLIKELY(left > 0)) {
        cut_run(tracer, tracer->run_last - left);
    }
}

/* Whether an error in the top frame might call no message handler. LuaJIT only. */
static bool needs_guard(const struct tracer *tracer, lua_State *L) {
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
    enum handler handler = lcg_handler(&tracer->stepping, L, top->key - called_from_c);
    if (handler == HANDLER_INHERITED && frame->routine && frame[-1].code) {
        return frame[-1].guard;
    }
    return handler != HANDLER_SET;
}

ALWAYS_INLINE bool guard_of(const struct tracer *tracer, lua_State *L, const struct frame *frame) {
    return STEPS_LUAJIT ? frame->guard : !lcg_thread_has_handler(&tracer->stepping, L);
}

/* Tells the top frame, which is the event's and runs Lua, what its code is, unless it is ours. */
static bool attach_code(struct tracer *tracer, lua_State *L, lua_Debug *event) {
    struct frame *top = tracer->stack.top;
    const void *prototype = lcg_callee(L, event).prototype;
    if (!top->edge || !prototype) {
        return false;
    }
    struct node *node = top->node;
    if (!node->code && !ARRAY_PUSH(tracer->stepped, node)) {
        return lcg_tracer_fail(tracer);
    }
    node->code = &node->routine->codes[node->level];
    top->guard = STEPS_LUAJIT && needs_guard(tracer, L);
    top->bytecode = lcg_bytecode(prototype, node->routine->vararg);
    top->code = node->code;
    return true;
}

static void stop_if_failed(struct tracer *tracer) {
    if (UNLIKELY(tracer->stack.failed)) {
        lcg_shortcut_drop(&tracer->shortcut);
    }
}

/* Until every instruction of a run has been seen, each gets an event and is charged by itself. */
static void learn_instruction(struct tracer *tracer, lua_State *L, lua_Debug *event) {
    const struct frame *top = tracer->stack.top;
    const uint32_t *instruction = lcg_instruction(&tracer->stepping, L, event);
    bool guard = guard_of(tracer, L, top);
    lua_getinfo(L, "l", event);
    struct step *step = lcg_steps_learn(top->code, (uint32_t)(instruction - top->bytecode),
                                        instruction, (uint32_t)MAX(event->currentline, 0), guard);
    if (!step) {
        lcg_tracer_fail(tracer);
    } else if (step->runs[guard].length) {
        begin_run(tracer, L, step, guard, 1);
    } else {
        step->adjustment++;
        tracer->stack.now.of[COUNTER_INSTRUCTIONS]++;
        tracer->run_first = tracer->run_last = step;
    }
    if (STEPS_LUAJIT && top->marks & MARK_EXPOSED) {
        lcg_follow_exposed(tracer, L);
    }
}

ALWAYS_INLINE bool begin_known_run(struct tracer *tracer, lua_State *L, const lua_Debug *event) {
    const struct frame *top = tracer->stack.top;
    bool guard = guard_of(tracer, L, top);
    size_t index = (size_t)(lcg_instruction(&tracer->stepping, L, event) - top->bytecode);
    struct step *step = top->code ? known_run(top->code, index, guard) : NULL;
    if (LIKELY(step)) {
        begin_run(tracer, L, step, guard, 1);
    }
    return step;
}

/* Each `on_` function that on_event calls leaves the gate itself, so the call can be a jump. */
static NO_INLINE void on_any_instruction(struct tracer *tracer, lua_State *L, lua_Debug *event) {
    tracer->run_last = NULL;
    tracer->frameless_call = NULL;
    if ((tracer->stack.top->key == lcg_event_key(event) ||
         lcg_follow_instruction(tracer, L, event)) &&
        !begin_known_run(tracer, L, event) && attach_code(tracer, L, event) &&
        !begin_known_run(tracer, L, event)) {
        learn_instruction(tracer, L, event);
    }
    stop_if_failed(tracer);
    lcg_event_end(tracer->gate);
}

/* The usual return: the frame below goes on. */
static NO_INLINE void on_other_frame(struct tracer *tracer, lua_State *L, lua_Debug *event) {
    struct shadow_stack *stack = &tracer->stack;
    uintptr_t key = lcg_event_key(event);
    resolve_return_run(tracer, L);
    if (stack->top->routine && stack->top[-1].key == key) {
        lcg_stack_pop(stack);
    }
    if (UNLIKELY(stack->top->key != key || !begin_known_run(tracer, L, event))) {
        on_any_instruction(tracer, L, event);
    } else {
        lcg_event_end(tracer->gate);
    }
}

/* A call event can begin the function's first run, unless the frame has yet to move. */
ALWAYS_INLINE void begin_function(struct tracer *tracer, lua_State *L, const struct frame *frame) {
    bool guard = guard_of(tracer, L, frame);
    struct step *step = known_run(frame->code, 0, guard);
    if (LIKELY(step && !(STEPS_LUAJIT && frame->routine->vararg))) {
        begin_run(tracer, L, step, guard, 0);
    }
}

/*
 * Gives the C function that was last called its frame, unless it has returned. If the caller's next
 * run was begun in advance and none of it has run, the function is still there.
 */
ALWAYS_INLINE void open_frameless_call(struct tracer *tracer, lua_State *L) {
    if (STEPS_LUAJIT && tracer->frameless_call && tracer->run_last && L &&
        UNLIKELY(lcg_countdown(&tracer->stepping, L) ==
                 tracer->run_first->runs[UNGUARDED].length + 1) &&
        !tracer->stack.top->guard) {
        cut_run_here(tracer, L);
    }
    if (UNLIKELY(tracer->frameless_call && !tracer->run_last)) {
        lcg_stack_push(&tracer->stack, tracer->frameless_call->callee->routine,
                       tracer->frameless_call, tracer->frameless_key);
    }
    tracer->frameless_call = NULL;
}

/* A call that is not a repeat. `site` is the last instruction that ran, if that is known. */
static NO_INLINE void on_any_call(struct tracer *tracer, lua_State *L, lua_Debug *event,
                                  struct step *site, bool is_from_site) {
    struct shadow_stack *stack = &tracer->stack;

    if (STEPS_LUAJIT && site && site->kind == STEP_RETURN) {
        lcg_stack_return(stack);
    }
    if (!site || site->kind != STEP_TAIL_CALL || !stack->top->guard) {
        tracer->tail_calling = site && site->kind == STEP_TAIL_CALL;
    }
    if (lcg_follow_call(tracer, L, event)) {
        if (site && is_from_site) {
            site->edge = stack->top->edge;
        }
        if (!stack->top->routine->native && attach_code(tracer, L, event)) {
            begin_function(tracer, L, stack->top);
        }
    }
    stop_if_failed(tracer);
}

ALWAYS_INLINE bool is_native(const struct routine *routine, struct callee callee) {
    return routine->native_code == callee.native_code &&
           (routine->builtin || routine->address == callee.value);
}

/* Repeats the last call that was made from this place. False if this one is different. */
ALWAYS_INLINE bool repeat_call(struct tracer *tracer, lua_State *L, lua_Debug *event,
                               struct step *site, bool is_tail) {
    struct shadow_stack *stack = &tracer->stack;
    struct edge *edge = site->edge;
    struct routine *routine = edge->callee->routine;
    struct callee callee = lcg_callee(L, event);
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
    /* Most C functions call nothing, and then they need no frame. */
    if (!code && !is_tail &&
        (routine->role == ROLE_PLAIN || (STEPS_LUAJIT && routine->role == ROLE_FOREIGN))) {
        edge->calls++;
        tracer->frameless_call = edge;
        tracer->frameless_key = lcg_event_key(event);
        /* If a built-in does anything but return, a call event will tell us. */
        if (STEPS_LUAJIT && routine->builtin && !stack->top->guard &&
            known_run(stack->top->code, site->index + 1, UNGUARDED)) {
            begin_run(tracer, L, site + 1, UNGUARDED, 0);
        }
        return true;
    }
    struct frame *frame = lcg_stack_push(stack, routine, edge, lcg_event_key(event));
    if (UNLIKELY(!frame)) {
        return false;
    }
    edge->calls++;
    if (code) {
        frame->code = code;
        frame->bytecode = lcg_bytecode(callee.prototype, routine->vararg);
        frame->guard = frame[-1].guard;
        frame->return_index = is_tail ? NONE : site->index + 1;
    }
    if (UNLIKELY(is_tail)) {
        frame->marks = code ? frame[-1].marks : 0;
        lcg_stack_make_tail(stack, frame->key);
    }
    if (code) {
        begin_function(tracer, L, stack->top);
    } else if (routine->role != ROLE_PLAIN) {
        lcg_follow_native(tracer, L, event);
        stop_if_failed(tracer);
    }
    return true;
}

/* Ends the run at the instruction that made the call, and opens the callee's frame. */
ALWAYS_INLINE void handle_call(struct tracer *tracer, lua_State *L, lua_Debug *event) {
    resolve_return_run(tracer, L);
    open_frameless_call(tracer, L);
    struct frame *top = tracer->stack.top;
    bool is_child = false, is_tail = false;
    if (LIKELY(tracer->run_last)) {
        is_child = lcg_is_called_from(L, event, top->key, top->bytecode + tracer->run_last->index);
        if (STEPS_LUAJIT || is_child) {
            cut_run_here(tracer, L);
        }
    }
    struct step *site = tracer->run_last;
    tracer->run_last = NULL;
    lcg_set_countdown(&tracer->stepping, L, 1);
    if (LIKELY(site)) {
        top->line = site->line;
        is_tail = top->key == lcg_event_key(event) &&
                  (STEPS_LUAJIT ? site->kind == STEP_TAIL_CALL && !top->guard
                                : event->event == EVENT_TAIL_CALL);
        if (LIKELY(site->edge && (is_child || is_tail) &&
                   repeat_call(tracer, L, event, site, is_tail))) {
            return;
        }
    }
    on_any_call(tracer, L, event, site, is_child || is_tail);
}

/* Line and return events are ignored. The thread's last hook may still have one on its way. */
static NO_INLINE void on_call(struct tracer *tracer, lua_State *L, lua_Debug *event) {
    if (LIKELY(lcg_is_call_event(event))) {
        handle_call(tracer, L, event);
    }
    lcg_event_end(tracer->gate);
}

/* A finalizer may stop the tracer, or on Lua 5.4 resume a coroutine, in the middle of a run. */
static void leave_run(struct tracer *tracer, lua_State *L) {
    enum { NEAR_THE_TOP = 64 };
    bool can_tell = STEPS_LUAJIT && lcg_is_our_hook(lua_gethook(L));
    lua_Debug real;
    for (int level = 1;
         !STEPS_LUAJIT && !can_tell && level < NEAR_THE_TOP && lua_getstack(L, level, &real);
         level++) {
        can_tell = lcg_event_key(&real) == tracer->stack.top->key;
    }
    if (can_tell) {
        cut_run_here(tracer, L);
        lcg_set_countdown(&tracer->stepping, L, 1);
    }
}

/* Runs are charged to their own steps, so nothing is left over for the top frame's line. */
static void settle(struct tracer *tracer, lua_State *next) {
    bool may_look =
        tracer->is_on && !tracer->avoids_lua && tracer->threads.count <= MAX_HELD_THREADS;
    lua_State *L = may_look ? tracer->running : NULL;
    L = STEPS_LUAJIT && next ? next : L; /* the countdown is one for all threads */

    if (L) {
        resolve_return_run(tracer, L);
    }
    tracer->after_return = NULL;
    open_frameless_call(tracer, L);
    if (L && tracer->run_last && (STEPS_LUAJIT || tracer->run_last != tracer->run_first)) {
        leave_run(tracer, L);
    }
    if (tracer->run_last) {
        tracer->stack.top->line = tracer->run_last->line;
    }
    tracer->run_last = NULL;
    tracer->stack.settled = tracer->stack.now;
}

/* For an event on another thread; or, with no tracer, for one that has to go through dispatch.c. */
static NO_INLINE void on_slow_event(struct tracer *tracer, lua_State *L, lua_Debug *event) {
    if (tracer) {
        settle(tracer, L);
    }
    if (!tracer || !lcg_threads_switch(tracer, L, event)) {
        tracer = lcg_dispatch(L, event, &lcg_run_counter, lcg_global_state(L));
    }
    if (tracer && event->event == LUA_HOOKCOUNT) {
        on_other_frame(tracer, L, event);
    } else if (tracer) {
        on_call(tracer, L, event);
    }
}

/* The hook. Its usual event, a known run in the top frame, needs no call at all. */
static void on_event(lua_State *L, lua_Debug *event) {
    struct tracer *tracer = lcg_shortcut_find(lcg_global_state(L));
    if (UNLIKELY(!tracer || !lcg_event_begin(tracer->gate))) {
        on_slow_event(NULL, L, event);
    } else if (UNLIKELY(tracer->running != L)) {
        on_slow_event(tracer, L, event);
    } else if (event->event != LUA_HOOKCOUNT) {
        on_call(tracer, L, event);
    } else if (tracer->stack.top->key != lcg_event_key(event)) {
        on_other_frame(tracer, L, event);
    } else if (UNLIKELY(!begin_known_run(tracer, L, event))) {
        on_any_instruction(tracer, L, event);
    } else {
        lcg_event_end(tracer->gate);
    }
}

const struct counting lcg_run_counter = {{on_event, LUA_MASKCALL | LUA_MASKCOUNT, 1}, settle};

void lcg_count_runs_fold(struct tracer *tracer) {
    for (uint32_t at = 0; at < tracer->stepped.count; at++) {
        tracer->stack.failed |= !lcg_steps_fold(tracer->stepped.items[at]);
    }
}

void lcg_count_runs_end(struct tracer *tracer) {
    lcg_count_runs_fold(tracer);
    for (; tracer->stepped.count > 0; tracer->stepped.count--) {
        ARRAY_LAST(tracer->stepped)->code = NULL;
    }
}
