/* Picks allocations, and at the next safe point finds the stack of each. */
#ifndef LCG_RECORD_MEMORY_PICKS_H
#define LCG_RECORD_MEMORY_PICKS_H

#include "record/memory/ledger.h"
#include "record/recorder.h"

struct open_pick {
    struct moment moment;
    uint64_t bytes;
};

struct memory_recorder {
    struct recorder recorder;
    bool has_safe_points;
    uint64_t random;
    uint32_t place; /* of the next byte to be picked, in its stretch of `rate` bytes */

    /* By open site. */
    ARRAY(struct open_pick) open;
    ARRAY(uint32_t) branches;
    struct call_stack stack;
};

/* Between these two, the recorder's ledger has it for its `recorder`. */
void lcg_picks_begin(struct memory_recorder *memory);
void lcg_picks_end(struct memory_recorder *memory);

/* A struct block_listener's. */
void lcg_on_block(struct block_listener *listener, const struct allocation *change);

/* Reads the stacks of the open sites. It is a struct safe_point_user's, and may be called at any
 * time. */
void lcg_place_picks(void *memory, const struct safe_point *point);

#endif
