/* Linux: a signal for this thread after each period of CPU time, unless it is in the kernel. */
#ifndef LCG_OS_FINE_TIMER_H
#define LCG_OS_FINE_TIMER_H

#include "base/common.h"

struct fine_timer {
    volatile int descriptor; /* -1 if there is no timer */
    int signal;
    uint64_t id; /* the kernel's, which tells it from whatever the host gives its number to */
    uint64_t next_period;
};

/* Periods are in nanoseconds. There is no timer where the system does not allow one. */
void lcg_fine_timer_start(struct fine_timer *timer, uint64_t first_period, uint64_t period,
                          int signal);

/* To be called from the signal handler. */
void lcg_fine_timer_fired(struct fine_timer *timer);

/* These two leave the descriptor alone if the host has closed it. */
void lcg_fine_timer_disable(const struct fine_timer *timer);
void lcg_fine_timer_close(struct fine_timer *timer);

#endif
