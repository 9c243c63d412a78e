/*
 * Passes the requests that get through the allocator's sieve to each memory recording that has
 * blocks to follow. Those that accumulate or are suspended listen too.
 */
#ifndef LCG_RECORD_STATE_BLOCK_WATCH_H
#define LCG_RECORD_STATE_BLOCK_WATCH_H

#include "os/at_exit.h"
#include "vm/allocator.h"

/* Both run inside the gate. */
struct block_listener {
    void (*notify)(struct block_listener *listener, const struct allocation *change);
    /* Calls lcg_block_watch_mark for each of its blocks. Returns the work that this took. */
    size_t (*mark_all)(struct block_listener *listener);
    struct block_listener *next;
};

/* All zeroes watches nothing. */
struct block_watch {
    struct allocation_follower follower;
    struct exit_handler *gate;
    struct sieve *sieve; /* the latest */
    bool is_following;
    struct block_listener *listeners;
    size_t marks_left; /* until those of freed blocks are cleared */
};

/* The rest need the gate, but for the last. */

/* False if too many states are counting at once. */
bool lcg_block_watch_add(struct block_watch *watch, struct block_listener *listener,
                         struct exit_handler *gate, lua_State *L);

/* It need not have been added. Without L, the allocator stays wrapped. */
void lcg_block_watch_remove(struct block_watch *watch, struct block_listener *listener,
                            lua_State *L);

/* From now on the listeners hear when this block moves or is freed. */
void lcg_block_watch_mark(struct block_watch *watch, const void *block);

void lcg_block_watch_free(struct block_watch *watch, lua_State *L);

#endif
