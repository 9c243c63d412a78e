/* The slow way from a hook's event to the tracer, for an event that has found no shortcut. */
#ifndef LCG_RECORD_TRACE_DISPATCH_H
#define LCG_RECORD_TRACE_DISPATCH_H

#include "record/trace/tracer.h"

/*
 * Finds the tracer, begins its event, moves it to L and makes a shortcut with that key. The caller
 * ends the event. With nothing for this hook to trace, it deals with the event and returns NULL.
 */
struct tracer *lcg_dispatch(lua_State *L, lua_Debug *event, const struct counting *counting,
                            const void *key);

/* The same for an event of a thread whose hook is shared, which takes no shortcut. */
bool lcg_dispatch_shared(struct tracer *tracer, lua_State *L, lua_Debug *event,
                         const struct counting *counting);

/* Begins an event, after any wait at the gate. */
void lcg_dispatch_begin_event(struct tracer *tracer);

void lcg_dispatch_check_deadline(struct tracer *tracer);

/* For each event. The clock is read seldom, since that takes as long as an event. */
ALWAYS_INLINE void lcg_dispatch_watch_deadline(struct tracer *tracer) {
    enum { EVENTS_BETWEEN_READINGS = 1024 };
    if (UNLIKELY(tracer->deadline) && ++tracer->events_since_clock % EVENTS_BETWEEN_READINGS == 0) {
        lcg_dispatch_check_deadline(tracer);
    }
}

/* Outside the gate, and only where the counts can be cut exactly. */
static inline void lcg_dispatch_do_chores(struct tracer *tracer, lua_State *L) {
    if (UNLIKELY(atomic_load_explicit(&tracer->gate->wanted, memory_order_relaxed))) {
        lcg_state_do_due_chores(tracer->recorder.state, L);
    }
}

#endif
