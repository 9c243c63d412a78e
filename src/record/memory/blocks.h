/* The sampled blocks that have not been freed, in a hash table by address. */
#ifndef LCG_RECORD_MEMORY_BLOCKS_H
#define LCG_RECORD_MEMORY_BLOCKS_H

#include "base/common.h"

struct block {
    const void *address; /* NULL in a free slot */
    uint64_t bytes;      /* that it stands for */
    uint32_t site;
    uint32_t walk; /* the last that reached it */
};

/* All zeroes is empty. */
struct blocks {
    struct block *slots;
    size_t count, slot_count;
};

/* NULL if it is not there. Any change of the table moves its blocks. */
struct block *lcg_blocks_find(const struct blocks *blocks, const void *address);

/* The address must be new. False when memory runs out. */
bool lcg_blocks_add(struct blocks *blocks, struct block block);

void lcg_blocks_remove(struct blocks *blocks, struct block *block);

#endif
