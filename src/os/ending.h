/*
 * From a signal that would have killed the process to its death, with the exit handlers run
 * between.
 *
 * A signal handler may not write a profile, as it may have interrupted malloc or a hook. So it
 * looks for a moment at which it has not, in this order: a system call that the thread was waiting
 * in, a hook's next event, and any code outside the C library. A timer brings it back until it
 * finds one.
 */
#ifndef LCG_OS_ENDING_H
#define LCG_OS_ENDING_H

#ifndef _WIN32

#include <signal.h>

#include "os/at_exit.h"

/* Once, before any handler is set. */
void lcg_ending_install(void);

/* For the handler, which must block every signal. */
void lcg_ending_begin(int number, const siginfo_t *info, void *context);

/* For the handler of a sampler's tick, which reaches a thread that no other signal may. */
void lcg_ending_on_tick(void *context);

bool lcg_ending_is_asked_for(void);

/* These do nothing unless a signal has asked for the end. The first is for outside the hooks. */
void lcg_ending_at(enum exit_point point);
void lcg_ending_without_handlers(void);

#endif

#endif
