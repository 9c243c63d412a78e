/* In a virtual machine the fine timer counts stolen time, and misses ticks in a standstill. */
#include "os/timer_lag.h"

uint64_t lcg_lag_cpu_tick(struct timer_lag *lag, struct cpu_times passed, uint64_t span) {
    uint64_t all = passed.ticks >> 16, user = passed.user_ticks >> 16;
    int64_t in_kernel = all > user ? (int64_t)(span / all * (all - user)) : 0;
    lag->time += (int64_t)passed.exact;
    /*
     * A thread on a shared core can dodge the kernel's ticks for long, while the fine timer counts.
     * So the share takes no more than is still uncounted, or than the kernel's own ticks vouch for.
     */
    int64_t vouched = (int64_t)passed.ticks - (int64_t)passed.user_ticks;
    in_kernel = MIN(in_kernel, MAX(lag->time, MAX(vouched, 0)));
    lag->time -= in_kernel;
    int64_t excess = MAX(lag->time - lag->greatest, 0);
    lag->time -= excess;
    return (uint64_t)(in_kernel + excess);
}

/* Ticks that have got ahead of the CPU clock are left out. */
bool lcg_lag_fine_tick(struct timer_lag *lag, uint64_t passed, uint64_t interval) {
    if (lag->time + (int64_t)passed < -lag->greatest) {
        return false;
    }
    lag->time -= (int64_t)interval;
    return true;
}
