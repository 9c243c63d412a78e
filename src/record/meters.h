/* The tracer's extra events. Each is read as a hook begins, and set again as it ends. */
#ifndef LCG_RECORD_METERS_H
#define LCG_RECORD_METERS_H

#include "record/stack.h"
#include "vm/allocator.h"

struct meters {
    const struct allocations *allocations; /* never NULL while tracing */
    uint64_t bytes_seen;
    unsigned counters;   /* a bit for each extra one */
    bool wrapping;       /* the allocator */
    uint64_t time_began; /* when a C function went on running, or 0 */
    uint64_t overhead;   /* in each measured time, of leaving one hook and entering the next */
    uint64_t time_owed;  /* to whoever resumed the thread that has just yielded */
};

/* False if the allocator cannot be wrapped. */
bool lcg_meters_begin(struct meters *meters, lua_State *L, unsigned counters);
void lcg_meters_end(struct meters *meters, lua_State *L);

/* Adds to the stack's counters what has been spent since the last hook. L may be NULL. */
void lcg_meters_read(struct meters *meters, struct stack *stack, lua_State *L);

/* Whatever was spent since the reading is the profiler's own. */
void lcg_meters_reset(struct meters *meters, const struct stack *stack);

/* Holds back the time just read, and then gives it to the top frame if that is a C function. */
void lcg_meters_defer_time(struct meters *meters, struct stack *stack);
void lcg_meters_pay_time(struct meters *meters, struct stack *stack);

#endif
