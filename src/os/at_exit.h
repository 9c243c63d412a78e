/*
 * Writes what is unwritten before the process ends. os.exit runs no finalizers, and neither does a
 * signal, so each Lua state has an exit handler, which is run from atexit or from ending.c.
 *
 * Other threads run on meanwhile. So each handler has a gate: a lock that is held while the handler
 * runs, and that the state's own thread holds while it changes what the handler would write.
 *
 * The same list and gates serve forks, the minder's chores, and visits to other threads' states.
 */
#ifndef LCG_OS_AT_EXIT_H
#define LCG_OS_AT_EXIT_H

#include <stdatomic.h>
#ifndef _WIN32
#include <pthread.h>
#endif

#include "base/common.h"

/* The gate as a hook passes it, which cannot afford a lock for each event. */
struct event_gate {
    atomic_bool busy;   /* an event is being handled */
    atomic_bool wanted; /* the next one must go through lcg_gate_wait */
};

/* Where the state's own thread was stopped, which decides how much it may touch. */
enum exit_point {
    AT_SAFE_POINT, /* in a hook or a system call, so the Lua state may be read */
    ANYWHERE,      /* and the process is about to die */
    AT_EXIT,
};

struct exit_handler {
    /* Both run inside the gate. The first is called only on the handler's own thread. */
    void (*prepare)(void *data, enum exit_point point);
    /* May not use Lua. Unless `is_last_use`, another thread may go on with what it writes. */
    void (*perform)(void *data, bool is_last_use);
    void *data;
    struct event_gate *events;

    /* Inside the gate, in the child of a fork that the handler's own thread has made. */
    void (*after_fork)(void *data);
    /*
     * For minder.h. The first needs no gate, and gives the time by lcg_clock at which the second is
     * due, or 0 for never. The second runs as `perform` does.
     */
    uint64_t (*next_chore)(void *data);
    void (*do_chores)(void *data);

    bool added;
#ifndef _WIN32
    pthread_mutex_t gate;
#endif
    _Atomic(uintptr_t) thread; /* the handler's own: the last to enter the gate */
    _Atomic(long) process;
    atomic_uint depth;
    struct exit_handler *next;
};

/* Set the fields before `added`, and zero the rest. */
void lcg_at_exit_add(struct exit_handler *handler);
void lcg_at_exit_remove(struct exit_handler *handler);

/* Around work on what the handler writes. They nest. */
void lcg_gate_enter(struct exit_handler *handler);
void lcg_gate_leave(struct exit_handler *handler);

/* Around a hook's work. If the first returns false, lcg_gate_wait must follow it. */
ALWAYS_INLINE bool lcg_event_begin(struct event_gate *gate) {
    atomic_store_explicit(&gate->busy, true, memory_order_relaxed);
    atomic_signal_fence(memory_order_seq_cst);
    return !atomic_load_explicit(&gate->wanted, memory_order_acquire);
}

ALWAYS_INLINE void lcg_event_end(struct event_gate *gate) {
    atomic_store_explicit(&gate->busy, false, memory_order_release);
}

/* Waits while the handler runs, and then begins the event. */
static inline void lcg_gate_wait(struct exit_handler *handler) {
    lcg_event_end(handler->events);
    lcg_gate_enter(handler);
    handler->events->busy = true;
    lcg_gate_leave(handler);
}

/*
 * Calls `visit` with the data of each handler of another thread, as `perform` would be. The caller
 * may be inside no gate. On Windows, whose gates only ever shut for good, it does nothing.
 */
void lcg_visit_other_threads(void (*visit)(void *data, void *context), void *context);

/* For the minder's thread: does the chores that are due. Returns when the next one is, or 0. */
uint64_t lcg_do_due_chores(void);

/* The rest are for a signal that ends the process. A signal handler may call the first two. */

/* Sends every hook's next event through lcg_gate_wait. */
void lcg_exit_handlers_alert(void);

/*
 * Prepares the exit handlers of this thread. False, with nothing done, if it may be in the middle
 * of work on one. Only a thread that is known to be outside the hooks need not mind the events of
 * others.
 */
bool lcg_exit_handlers_prepare(enum exit_point point, bool is_outside_hooks);

/* Whether any is of another thread. */
bool lcg_exit_handlers_are_elsewhere(void);

/* Runs them all, and leaves every recording running. */
void lcg_exit_handlers_perform(void);

#endif
