/* Holds the ticks of a fine timer and a CPU timer, taken together, near the thread's CPU clock. */
#ifndef LCG_OS_TIMER_LAG_H
#define LCG_OS_TIMER_LAG_H

#include "base/common.h"

/* The CPU time that neither timer has accounted for. All times are in nanoseconds. */
struct timer_lag {
    int64_t time, greatest;
};

/* A thread's CPU time: exact, then all of it and its user time by the kernel's whole ticks. */
struct cpu_times {
    uint64_t exact, ticks, user_ticks;
};

/*
 * The time that a tick of the CPU timer counts, which is the share of `span` spent in the kernel.
 * `passed` is how far the clocks have moved since its last tick.
 */
uint64_t lcg_lag_cpu_tick(struct timer_lag *lag, struct cpu_times passed, uint64_t span);

/* Whether a tick of the fine timer counts, `passed` after the CPU timer's last tick. */
bool lcg_lag_fine_tick(struct timer_lag *lag, uint64_t passed, uint64_t interval);

#endif
