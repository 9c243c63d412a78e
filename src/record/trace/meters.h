/*
 * The tracer's extra events, Allocated and NativeTime. Each is read as a hook event begins, and is
 * reset as it ends, so that what the hook itself spends is left out.
 */
#ifndef LCG_RECORD_TRACE_METERS_H
#define LCG_RECORD_TRACE_METERS_H

#include "os/system.h"
#include "record/trace/shadow_stack.h"
#include "record/trace/stack_debts.h"

struct meters {
    struct state *state;
    struct allocations *allocations; /* NULL unless bytes are counted */
    uint64_t bytes_seen;
    struct stack_debts stack_debts;
    unsigned counters;      /* a bit for each extra one */
    bool times_calls;       /* NativeTime is among them */
    uint64_t time_began;    /* when a C function went on running, or 0 */
    uint64_t time_ended;    /* when the host last took over again */
    bool sees_returns;      /* to the host, since that has been seen to enter Lua */
    uint64_t time_owed;     /* to whoever resumed the thread that has just yielded */
    uint32_t gap, gap_owed; /* the hook's own part of a measured time */
    uint32_t reading, calls_timed;
};

/* False if the allocator cannot be wrapped. */
bool lcg_meters_begin(struct meters *meters, struct state *state, lua_State *L, unsigned counters);
void lcg_meters_end(struct meters *meters, lua_State *L);

ALWAYS_INLINE bool lcg_meters_have_bytes(const struct meters *meters) {
    return meters->allocations && lcg_bytes_allocated(meters->allocations) != meters->bytes_seen;
}

/* Neither our own functions nor the host above all frames have a cost. */
ALWAYS_INLINE bool lcg_top_has_costs(const struct shadow_stack *stack) {
    return stack->top->routine ? stack->top->edge != NULL : stack->top->node->routine != NULL;
}

/* Adds to the stack's counters the time from `time_began`, which must be set, until `now`. */
void lcg_meters_add_time(struct meters *meters, struct shadow_stack *stack, uint64_t now);

/* Adds all that has been spent since the last reset. L may be NULL. */
void lcg_meters_read(struct meters *meters, struct shadow_stack *stack, lua_State *L);

ALWAYS_INLINE void lcg_meters_reset_bytes(struct meters *meters) {
    if (meters->allocations) {
        meters->bytes_seen = lcg_bytes_allocated(meters->allocations);
        meters->allocations->in_use = 0;
    }
}

/* For an event of the top frame's thread: what the growth of its stack has come to cost. */
ALWAYS_INLINE uint64_t lcg_meters_stack_due(struct meters *meters, bool luajit, lua_State *L,
                                            lua_Debug *event) {
    return UNLIKELY(lcg_may_owe_stack(&meters->stack_debts, luajit, L))
               ? lcg_collect_stack_debt(&meters->stack_debts, &meters->state->vm, L, event)
               : 0;
}

/* Whether the time of that frame, were it on top, would be measured. */
ALWAYS_INLINE bool lcg_is_timed(const struct shadow_stack *stack, const struct frame *frame) {
    const struct routine *routine = frame->node->routine;
    if (!routine || !routine->native || (frame->routine && !frame->edge)) {
        return false;
    }
    /* After a yield the resumer goes on, with no event. */
    const struct routine *resumer = stack->frames[stack->base].node->routine;
    return !routine->is_cheap || (routine->role == ROLE_DIVERTS && resumer && !resumer->is_cheap);
}

/* LuaJIT has no event as a C function returns, and after a last tail call the host's time follows.
 */
ALWAYS_INLINE bool lcg_may_end_unseen(const struct meters *meters,
                                      const struct shadow_stack *stack) {
    const struct frame *frame = stack->top;
    if (!frame->is_tail || meters->sees_returns || !meters->state->vm.luajit) {
        return false;
    }
    for (; frame->is_tail; frame--) {
    }
    return !frame[-1].routine && !frame[-1].node->routine;
}

/* Whatever was spent since the reading is the profiler's own. */
ALWAYS_INLINE void lcg_meters_reset(struct meters *meters, const struct shadow_stack *stack) {
    lcg_meters_reset_bytes(meters);
    if (meters->times_calls && lcg_is_timed(stack, stack->top) &&
        !lcg_may_end_unseen(meters, stack)) {
        meters->time_began = lcg_clock();
    }
}

/* Holds back the time just read, and then gives it to the top frame if that is a C function. */
void lcg_meters_defer_time(struct meters *meters, struct shadow_stack *stack);
void lcg_meters_pay_time(struct meters *meters, struct shadow_stack *stack);

#endif
