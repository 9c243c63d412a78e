/*
 * os.exit runs no finalizers, so whatever is unwritten is written from an exit handler. Other
 * threads run on meanwhile, so each duty has a gate, at which they wait.
 */
#ifndef LCG_OS_AT_EXIT_H
#define LCG_OS_AT_EXIT_H

#include <stdatomic.h>
#ifndef _WIN32
#include <pthread.h>
#endif

#include "base/common.h"

struct exit_duty {
    /* May not use Lua. Runs inside the gate. `is_elsewhere` if another thread last passed that. */
    void (*perform)(void *data, bool is_elsewhere);
    void *data;

    bool added;
#ifdef _WIN32
    unsigned long thread;
#else
    pthread_mutex_t gate;
    pthread_t thread;
#endif
    _Atomic(long) process;
    atomic_bool wanted, waiting;
    struct exit_duty *next;
};

/* Set the first two fields and zero the rest. */
void lcg_at_exit_add(struct exit_duty *duty);
void lcg_at_exit_remove(struct exit_duty *duty);

/* Around work on what the duty writes. They nest. */
void lcg_gate_enter(struct exit_duty *duty);
void lcg_gate_leave(struct exit_duty *duty);

/* For work that is too frequent for that: waits here while the duty is being performed. */
void lcg_gate_pass(struct exit_duty *duty);

/*
 * For `perform`: calls `nudge` until the other thread waits in lcg_gate_pass, or is so long in
 * coming that it must be busy with something else.
 */
void lcg_gate_await(struct exit_duty *duty, void (*nudge)(void));

#endif
