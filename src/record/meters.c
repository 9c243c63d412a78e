#include "record/meters.h"

#include "os/system.h"

/* The overhead is taken to be the shortest time ever measured, but never more than this. */
enum { MAX_OVERHEAD_NANOSECONDS = 100 };

bool lcg_meters_begin(struct meters *meters, lua_State *L, unsigned counters) {
    static const struct allocations nothing;
    if (!meters->wrapping) {
        meters->wrapping = counters & 1 << COUNTER_ALLOCATED;
        meters->allocations = meters->wrapping ? lcg_allocator_wrap(L) : &nothing;
    }
    if (!meters->allocations) {
        return meters->wrapping = false;
    }
    meters->counters = counters;
    meters->bytes_seen = lcg_bytes_allocated(meters->allocations);
    meters->time_began = meters->time_owed = 0;
    meters->overhead = meters->overhead ? meters->overhead : MAX_OVERHEAD_NANOSECONDS;
    return true;
}

void lcg_meters_end(struct meters *meters, lua_State *L) {
    meters->wrapping = meters->wrapping && !lcg_allocator_unwrap(L, meters->allocations);
}

/* Neither our own functions nor the host above all frames have a cost. */
static bool top_has_costs(const struct stack *stack) {
    return stack->top->routine ? stack->top->edge != NULL : stack->top->node->routine != NULL;
}

static bool top_is_native(const struct stack *stack) {
    return top_has_costs(stack) && stack->top->node->routine->native;
}

void lcg_meters_read(struct meters *meters, struct stack *stack, lua_State *L) {
    if (meters->time_began) {
        uint64_t time = MAX(lcg_clock() - meters->time_began, 1);
        meters->overhead = MIN(meters->overhead, time);
        stack->now.of[COUNTER_NATIVE_TIME] += time - meters->overhead;
        meters->time_began = 0;
    }
    uint64_t bytes = lcg_bytes_allocated(meters->allocations) - meters->bytes_seen;
    if (bytes > 0 && meters->counters & 1 << COUNTER_ALLOCATED && top_has_costs(stack)) {
        stack->now.of[COUNTER_ALLOCATED] +=
            bytes - (L ? lcg_last_stack_growth(meters->allocations, L) : 0);
    }
    meters->bytes_seen += bytes;
}

void lcg_meters_reset(struct meters *meters, const struct stack *stack) {
    meters->bytes_seen = lcg_bytes_allocated(meters->allocations);
    if (meters->counters & 1 << COUNTER_NATIVE_TIME && top_is_native(stack)) {
        meters->time_began = lcg_clock();
    }
}

void lcg_meters_defer_time(struct meters *meters, struct stack *stack) {
    meters->time_owed = stack->now.of[COUNTER_NATIVE_TIME] - stack->settled.of[COUNTER_NATIVE_TIME];
    stack->now.of[COUNTER_NATIVE_TIME] -= meters->time_owed;
}

void lcg_meters_pay_time(struct meters *meters, struct stack *stack) {
    if (top_is_native(stack)) {
        stack->now.of[COUNTER_NATIVE_TIME] += meters->time_owed;
        lcg_stack_settle(stack);
    }
    meters->time_owed = 0;
}
