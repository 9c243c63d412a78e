/* Reads the allocator's count of bytes and the clock, for the shadow stack's counters. */
#include "record/trace/meters.h"

/* Of a nanosecond, in `reading`. */
enum { PARTS = 256 };

bool lcg_meters_begin(struct meters *meters, struct state *state, lua_State *L, unsigned counters) {
    bool counts_bytes = counters & 1 << COUNTER_ALLOCATED;
    if (counts_bytes && !lcg_state_wrap_allocator(&state->allocations, L)) {
        return false;
    }
    *meters = (struct meters){.state = state,
                              .allocations = counts_bytes ? state->allocations : NULL,
                              .counters = counters,
                              .times_calls = counters & 1 << COUNTER_NATIVE_TIME};
    if (meters->times_calls && !state->hook_gap.gap) {
        state->hook_gap = lcg_measure_hook_gap(lcg_clock);
    }
    meters->gap = state->hook_gap.gap;
    meters->reading = state->hook_gap.reading * PARTS;
    lcg_meters_reset_bytes(meters);
    return true;
}

void lcg_meters_end(struct meters *meters, lua_State *L) {
    if (meters->allocations) {
        meters->allocations->countdown = NULL;
    }
    lcg_state_unwrap_allocator(&meters->state->allocations, L);
    lcg_table_free(&meters->stack_debts.by_thread);
    *meters = (struct meters){.state = meters->state};
}

/*
 * A shared machine's speed swings within milliseconds. What a reading of the clock takes now says
 * by how much, so its average scales the gap. A reading that was interrupted is left out.
 */
static void follow_speed(struct meters *meters) {
    enum { WEIGHT = 8, SLOWEST = 3 };
    struct hook_gap usual = meters->state->hook_gap;
    uint64_t first = lcg_clock(), reading = lcg_clock() - first;
    if (reading < (uint64_t)SLOWEST * usual.reading) {
        meters->reading = (meters->reading * (WEIGHT - 1) + (uint32_t)reading * PARTS) / WEIGHT;
        meters->gap = (uint32_t)((uint64_t)usual.gap * meters->reading / usual.reading / PARTS);
    }
}

/* What one call is too short to give of the gap comes off the next, so that noise adds up to 0. */
void lcg_meters_add_time(struct meters *meters, struct shadow_stack *stack, uint64_t now) {
    enum { CALLS_BETWEEN_READINGS = 16 };
    now = meters->time_ended > meters->time_began ? meters->time_ended : now;
    uint64_t time = now - meters->time_began, overhead = meters->gap + meters->gap_owed;
    stack->now.of[COUNTER_NATIVE_TIME] += time - MIN(time, overhead);
    meters->gap_owed = (uint32_t)MIN(overhead - MIN(time, overhead), meters->gap);
    meters->time_began = 0;
    if (++meters->calls_timed % CALLS_BETWEEN_READINGS == 0) {
        follow_speed(meters);
    }
}

void lcg_meters_read(struct meters *meters, struct shadow_stack *stack, lua_State *L) {
    if (meters->time_began) {
        lcg_meters_add_time(meters, stack, lcg_clock());
    }
    if (lcg_meters_have_bytes(meters) && lcg_top_has_costs(stack)) {
        stack->now.of[COUNTER_ALLOCATED] +=
            lcg_bytes_allocated(meters->allocations) - meters->bytes_seen -
            (uint64_t)(L ? lcg_defer_stack_growth(&meters->stack_debts, meters->allocations,
                                                  &meters->state->vm, L)
                         : 0);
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
