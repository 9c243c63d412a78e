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
 * (the others) tells how far the run got, and cut_run takes the other 3 back. After every call
 * event the countdown is 1 again, or covers a run of the callee.
 *
 * An error shows itself by the call of its message handler. Where there may be none, a frame is
 * *guarded*: its runs also end at each instruction that may raise one, so none is ever cut unseen.
 *
 * A return needs no event. The next event's frame shows what has returned.
 *
 * The invariant: while `run_last` is set, the top frame is inside the run from `run_first` to it,
 * all of which has been charged, and the countdown ends at the instruction after it.
 *
 * This file begins and ends runs, for run_hook.h. Its includer defines STEPS_LUAJIT.
 */
#ifndef LCG_RECORD_TRACE_RUNS_H
#define LCG_RECORD_TRACE_RUNS_H

#include "record/trace/steps.h"
#include "record/trace/tracer.h"

ALWAYS_INLINE int *countdown(const struct tracer *tracer, lua_State *L) {
    return lcg_countdown(STEPS_LUAJIT, &tracer->stepping, L);
}

ALWAYS_INLINE uintptr_t key_of(const lua_Debug *event) {
    return lcg_event_key(STEPS_LUAJIT, event);
}

/* The step at that index if the run from it is known, and else NULL. */
ALWAYS_INLINE struct step *known_run(const struct frame *frame, size_t index) {
    const struct code *code = frame->code;
    return index < code->steps.count && code->steps.items[index].runs[frame->guard].length
               ? &code->steps.items[index]
               : NULL;
}

/* Whether the run returns to C whose time is wanted, which LuaJIT gives no event for. */
ALWAYS_INLINE bool needs_last_step(const struct tracer *tracer, const struct frame *frame,
                                   const struct step *step) {
    if (!STEPS_LUAJIT || LIKELY(!tracer->meters.times_calls) || !step->runs[frame->guard].returns) {
        return false;
    }
    for (; frame->is_tail; frame--) {
    }
    return lcg_is_timed(&tracer->stack, frame - 1);
}

/* The run with which a frame goes on after a call, if it may be begun in advance. */
ALWAYS_INLINE struct step *run_after_call(const struct tracer *tracer, const struct frame *frame,
                                          uint32_t index) {
    struct step *step = known_run(frame, index);
    return step && !needs_last_step(tracer, frame, step) ? step : NULL;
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

/* Gives a return an event of its own, at which the frame is closed and the caller's clock starts.
 */
static NO_INLINE int stop_before_return(struct tracer *tracer, int length) {
    if (length > 1) {
        cut_run(tracer, tracer->run_last - 1);
        return length - 1;
    }
    tracer->run_last = NULL;
    tracer->frameless_call = NULL;
    lcg_stack_return(&tracer->stack);
    lcg_meters_reset(&tracer->meters, &tracer->stack);
    return length;
}

/*
 * `already_counted` is 1 in a count event, whose instruction is the run's first, and else 0. A run
 * that returns goes on into the caller's next one, with no event between.
 */
ALWAYS_INLINE void begin_run(struct tracer *tracer, lua_State *L, struct step *step,
                             int already_counted) {
    const struct frame *top = tracer->stack.top;
    int length = charge_run(tracer, step, top->guard);
    if (step->runs[top->guard].returns) {
        if (top->return_index == NONE) {
            length =
                needs_last_step(tracer, top, step) ? stop_before_return(tracer, length) : length;
        } else if ((tracer->after_return = run_after_call(tracer, top - 1, top->return_index))) {
            length += tracer->after_return->runs[top[-1].guard].length;
        }
    }
    *countdown(tracer, L) = length + 1 - already_counted;
}

/* How much of the countdown is for the caller's run. */
ALWAYS_INLINE int length_after_return(const struct tracer *tracer) {
    return tracer->after_return ? tracer->after_return->runs[tracer->stack.top[-1].guard].length
                                : 0;
}

/*
 * At the next event: which of those two runs is the one under way. On Lua 5.1 to 5.5 a finalizer
 * runs the countdown down too, so there the frame must also be seen to have gone.
 */
ALWAYS_INLINE bool has_returned(const struct tracer *tracer, lua_State *L, bool top_lives) {
    return (STEPS_LUAJIT || !top_lives) && *countdown(tracer, L) <= length_after_return(tracer);
}

ALWAYS_INLINE void resolve_return_run(struct tracer *tracer, lua_State *L, bool top_lives) {
    struct step *next = tracer->after_return;
    if (!next) {
        return;
    }
    if (LIKELY(has_returned(tracer, L, top_lives))) {
        tracer->after_return = NULL;
        lcg_stack_pop(&tracer->stack);
        charge_run(tracer, next, tracer->stack.top->guard);
    } else {
        *countdown(tracer, L) = MAX(*countdown(tracer, L) - length_after_return(tracer), 1);
        tracer->after_return = NULL;
    }
}

/* The step of the run under way that has so many after it. NULL if the run is too short. */
static struct step *step_with_left(const struct tracer *tracer, int left) {
    struct step *step = tracer->run_first;
    if (VM_API < 504) {
        return left <= tracer->run_last - step ? tracer->run_last - left : NULL;
    }
    for (const struct step *each = step; each < tracer->run_last; each += each->width) {
        step += left-- > 0 ? 0 : step->width;
    }
    return left <= 0 ? step : NULL;
}

/* Ends the run where the VM is. A frame that lives is asked, as the countdown may be spoilt. */
ALWAYS_INLINE void cut_run_here(struct tracer *tracer, lua_State *L, bool top_lives) {
    const struct frame *top = tracer->stack.top;
    if (!STEPS_LUAJIT && top_lives) {
        ptrdiff_t left =
            tracer->run_last->index - (lcg_lua_instruction_of(L, top->key) - top->bytecode);
        if (UNLIKELY(left > 0)) {
            cut_run(tracer, tracer->run_last - left);
        }
    } else if (UNLIKELY(*countdown(tracer, L) > 1)) {
        const struct step *reached = step_with_left(tracer, *countdown(tracer, L) - 1);
        if (reached != tracer->run_last) {
            cut_run(tracer, reached ? reached : tracer->run_first - 1);
        }
    }
}

/*
 * Gives the C function that was last called its frame, unless it has returned. If the caller's next
 * run was begun in advance and none of it has run, the function is still there.
 */
ALWAYS_INLINE void open_frameless_call(struct tracer *tracer, lua_State *L) {
    if (STEPS_LUAJIT && tracer->frameless_call && tracer->run_last && L &&
        UNLIKELY(*countdown(tracer, L) == tracer->run_first->runs[UNGUARDED].length + 1) &&
        !tracer->stack.top->guard) {
        cut_run(tracer, tracer->run_first - 1);
    }
    if (UNLIKELY(tracer->frameless_call && !tracer->run_last)) {
        struct frame *frame =
            lcg_stack_push(&tracer->stack, tracer->frameless_call->callee->routine,
                           tracer->frameless_call, tracer->frameless_key);
        if (frame) {
            frame->return_index = tracer->frameless_return_index;
        }
    }
    tracer->frameless_call = NULL;
}

#endif
