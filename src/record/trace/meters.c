/* Reads the allocator's count of bytes and the clock, for the shadow stack's counters. */
#include "record/trace/meters.h"

/* A machine's speed drifts, so the gap is measured again, but too seldom to be felt in a frame. */
static void measure_hook_gap(struct state *state) {
    enum { LIFETIME_NANOSECONDS = 1000000000 };
    if (!state->hook_gap || lcg_clock() - state->hook_gap_measured_at > LIFETIME_NANOSECONDS) {
        state->hook_gap = lcg_measure_hook_gap(lcg_clock);
        state->hook_gap_measured_at = lcg_clock();
    }
}

bool lcg_meters_begin(struct meters *meters, struct state *state, lua_State *L, unsigned counters) {
    bool counts_bytes = counters & 1 << COUNTER_ALLOCATED;
    if (counts_bytes && !lcg_state_wrap_allocator(state, L)) {
        return false;
    }
    *meters = (struct meters){.state = state,
                              .allocations = counts_bytes ? state->allocations : NULL,
                              .counters = counters,
                              .times_calls = counters & 1 << COUNTER_NATIVE_TIME};
    if (meters->times_calls) {
        measure_hook_gap(state);
    }
    lcg_meters_reset_bytes(meters);
    return true;
}

void lcg_meters_end(struct meters *meters, lua_State *L) {
    if (meters->allocations) {
        meters->allocations->countdown = NULL;
    }
    lcg_state_unwrap_allocator(meters->state, L);
    *meters = (struct meters){.state = meters->state};
}

void lcg_meters_read_time(struct meters *meters, struct shadow_stack *stack) {
    if (meters->time_began) {
        uint64_t time = lcg_clock() - meters->time_began;
        stack->now.of[COUNTER_NATIVE_TIME] += time - MIN(time, meters->state->hook_gap);
        meters->time_began = 0;
    }
}

void lcg_meters_read(struct meters *meters, struct shadow_stack *stack, lua_State *L) {
    lcg_meters_read_time(meters, stack);
    if (lcg_meters_have_bytes(meters) && lcg_top_has_costs(stack)) {
        stack->now.of[COUNTER_ALLOCATED] +=
            lcg_bytes_allocated(meters->allocations) - meters->bytes_seen -
            (L ? lcg_last_stack_growth(meters->allocations, &meters->state->vm.layout, L) : 0);
    }
    lcg_meters_reset_bytes(meters);
}

void lcg_meters_defer_time(struct meters *meters, struct shadow_stack *stack) {
    meters->time_owed = stack->now.of[COUNTER_NATIVE_TIME] - stack->settled.of[COUNTER_NATIVE_TIME];
    stack->now.of[COUNTER_NATIVE_TIME] -= meters->time_owed;
}

void lcg_meters_pay_time(struct meters *meters, struct shadow_stack *stack) {
    if (lcg_is_timed(stack, stack->top)) {
        stack->now.of[COUNTER_NATIVE_TIME] += meters->time_owed;
        lcg_stack_settle(stack);
    }
    meters->time_owed = 0;
}
