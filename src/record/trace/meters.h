/*
 * The tracer's extra events, Allocated and NativeTime. Each is read as a hook event begins, and is
 * reset as it ends, so that what the hook itself spends is left out.
 */
#ifndef LCG_RECORD_TRACE_METERS_H
#define LCG_RECORD_TRACE_METERS_H

#include "record/trace/shadow_stack.h"
#include "vm/allocator.h"

struct meters {
    struct state *state;
    const struct allocations *allocations; /* never NULL while tracing */
    uint64_t bytes_seen;
    unsigned counters;   /* a bit for each extra one */
    uint64_t time_began; /* when a C function went on running, or 0 */
    uint64_t time_owed;  /* to whoever resumed the thread that has just yielded */
};

/* False if the allocator cannot be wrapped. */
bool lcg_meters_begin(struct meters *meters, struct state *state, lua_State *L, unsigned counters);
void lcg_meters_end(struct meters *meters, lua_State *L);

/* Adds to the stack's counters what has been spent since the last hook. L may be NULL. */
void lcg_meters_read(struct meters *meters, struct shadow_stack *stack, lua_State *L);

/* Whatever was spent since the reading is the profiler's own. */
void lcg_meters_reset(struct meters *meters, const struct shadow_stack *stack);

/* Holds back the time just read, and then gives it to the top frame if that is a C function. */
void lcg_meters_defer_time(struct meters *meters, struct shadow_stack *stack);
void lcg_meters_pay_time(struct meters *meters, struct shadow_stack *stack);

#endif
