/*
 * Samples the time that a thread spends waiting. A signal would cut the wait short, so another
 * thread looks at it from outside. Waiting for a free core does not count. Only Linux can.
 */
#ifndef LCG_OS_WAIT_WATCH_H
#define LCG_OS_WAIT_WATCH_H

#include "base/error.h"

/* Both run on the watching thread. */
struct wait_listener {
    /* The thread is waiting, but may wake at any moment. */
    void (*look)(void *data);
    /* It was still waiting after that look, which stands for so many intervals. */
    void (*count)(void *data, unsigned weight);
    void *data;
};

struct wait_watch;

/* Watches the calling thread. NULL on failure. */
struct wait_watch *lcg_wait_watch_start(uint64_t interval_nanoseconds,
                                        struct wait_listener listener, struct error *error);

/* The listener is not called after this. The watch may be NULL. */
void lcg_wait_watch_stop(struct wait_watch *watch);

#endif
