/* Reads the allocator's count of bytes and the clock, for the shadow stack's counters. */
#include "record/trace/meters.h"

#include "os/system.h"

/*
 * Each measured time includes leaving one hook event and entering the next. That overhead is taken
 * to be the shortest time ever measured, but never more than this.
 */
enum { MAX_OVERHEAD_NANOSECONDS = 100 };

bool lcg_meters_begin(struct meters *meters, struct state *state, lua_State *L, unsigned counters) {
    static const struct allocations nothing;
    bool counts_bytes = counters & 1 << COUNTER_ALLOCATED;
    if (counts_bytes && !lcg_state_wrap_allocator(state, L)) {
        return false;
    }
    *meters = (struct meters){.state = state,
                              .allocations = counts_bytes ? state->allocations : &nothing,
                              .counters = counters};
    meters->bytes_seen = lcg_bytes_allocated(meters->allocations);
    if (!state->hooks.shortest_gap) {
        state->hooks.shortest_gap = MAX_OVERHEAD_NANOSECONDS;
    }
    return true;
}

void lcg_meters_end(struct meters *meters, lua_State *L) {
    lcg_state_unwrap_allocator(meters->state, L);
}

/* Neither our own functions nor the host above all frames have a cost. */
static bool top_has_costs(const struct shadow_stack *stack) {
    return stack->top->routine ? stack->top->edge != NULL : stack->top->node->routine != NULL;
}

static bool top_is_native(const struct shadow_stack *stack) {
    return top_has_costs(stack) && stack->top->node->routine->native;
}

void lcg_meters_read(struct meters *meters, struct shadow_stack *stack, lua_State *L) {
    if (meters->time_began) {
        uint64_t time = MAX(lcg_clock() - meters->time_began, 1);
        uint64_t *overhead = &meters->state->hooks.shortest_gap;
        *overhead = MIN(*overhead, time);
        stack->now.of[COUNTER_NATIVE_TIME] += time - *overhead;
        meters->time_began = 0;
    }
    uint64_t bytes = lcg_bytes_allocated(meters->allocations) - meters->bytes_seen;
    if (bytes > 0 && meters->counters & 1 << COUNTER_ALLOCATED && top_has_costs(stack)) {
        stack->now.of[COUNTER_ALLOCATED] +=
            bytes -
            (L ? lcg_last_stack_growth(meters->allocations, &meters->state->vm.layout, L) : 0);
    }
    meters->bytes_seen += bytes;
}

void lcg_meters_reset(struct meters *meters, const struct shadow_stack *stack) {
    meters->bytes_seen = lcg_bytes_allocated(meters->allocations);
    if (meters->counters & 1 << COUNTER_NATIVE_TIME && top_is_native(stack)) {
        meters->time_began = lcg_clock();
    }
}

void lcg_meters_defer_time(struct meters *meters, struct shadow_stack *stack) {
    meters->time_owed = stack->now.of[COUNTER_NATIVE_TIME] - stack->settled.of[COUNTER_NATIVE_TIME];
    stack->now.of[COUNTER_NATIVE_TIME] -= meters->time_owed;
}

void lcg_meters_pay_time(struct meters *meters, struct shadow_stack *stack) {
    if (top_is_native(stack)) {
        stack->now.of[COUNTER_NATIVE_TIME] += meters->time_owed;
        lcg_stack_settle(stack);
    }
    meters->time_owed = 0;
}
