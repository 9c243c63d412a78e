/*
 * The requests for a safe point that have yet to be served. One signal handler or one thread adds
 * them, while the Lua state's thread takes them.
 */
#ifndef LCG_RECORD_STATE_REQUESTS_H
#define LCG_RECORD_STATE_REQUESTS_H

#include <stdatomic.h>

#include "model/profile.h"
#include "vm/vm.h"

/* What was going on as a request was made. */
struct moment {
    enum vm_state activity; /* STATE_INTERPRETER where that is unknown */
    bool is_glimpsed;
    bool is_in_finalizer; /* known only on Lua 5.1 to 5.5 */
    struct glimpse glimpse;
};

/* The host's own work needs no stack, and waits for a safe point that has another cause. */
static inline bool lcg_is_of_host(const struct moment *moment) {
    return moment->is_glimpsed && !moment->glimpse.thread;
}

enum { MAX_REQUESTS = 12 };

/* All zeroes is empty. */
struct requests {
    atomic_uint weights[MAX_REQUESTS]; /* 0 in a free slot */
    struct moment moments[MAX_REQUESTS];
};

/* Requests of a like moment add up. When there is no room, so do the rest. */
void lcg_requests_add(struct requests *requests, const struct moment *moment, uint32_t weight);

/* Returns the slot's weight, and frees it. */
uint32_t lcg_requests_take(struct requests *requests, unsigned slot, struct moment *moment);

#endif
