/* A lock for brief work on what the whole process shares. A forked child finds it open. */
#ifndef LCG_OS_LOCK_H
#define LCG_OS_LOCK_H

#include <stdatomic.h>

#include "os/system.h"

/* All zeroes is open. */
struct lock {
    _Atomic(long) process; /* that holds it */
};

static inline void lcg_lock(struct lock *lock) {
    long process = lcg_process_id();
    while (atomic_exchange(&lock->process, process) == process) {
        lcg_sleep(0);
    }
}

static inline void lcg_unlock(struct lock *lock) {
    lock->process = 0;
}

#endif
