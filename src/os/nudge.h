/*
 * Calls a function from a signal handler, on the thread that started it, for each 50 ms of that
 * thread's CPU time. It never wakes the thread. The signal is SIGURG, which does no harm if the
 * host resets it or runs another program. Where the host handles that itself, there are no nudges.
 */
#ifndef LCG_OS_NUDGE_H
#define LCG_OS_NUDGE_H

#include "base/common.h"

struct nudge;

/* NULL if there can be none. */
struct nudge *lcg_nudge_start(void (*handler)(void *data), void *data);

/* These take NULL too. The first is for a forked child, which has no timers. */
void lcg_nudge_revive(struct nudge *nudge);

/* The handler is not called after this. */
void lcg_nudge_stop(struct nudge *nudge);

#endif
