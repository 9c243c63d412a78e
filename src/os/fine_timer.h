/* Linux: a signal for this thread after each period of CPU time, unless it is in the kernel. */
#ifndef LCG_OS_FINE_TIMER_H
#define LCG_OS_FINE_TIMER_H

#include "base/common.h"

/* In nanoseconds. Returns a descriptor, or -1 where the system does not allow it. */
int lcg_fine_timer_start(uint64_t first_period, uint64_t period, int signal);

/* To be called from the signal handler. */
void lcg_fine_timer_fired(int timer);

void lcg_fine_timer_stop(int timer);

#endif
