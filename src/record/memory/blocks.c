/* Linear probing. A removal moves the later blocks of its run back, and so leaves no trace. */
#include "record/memory/blocks.h"

#include <stdlib.h>

#include "base/hash.h"

static size_t home_of(const struct blocks *blocks, const void *address) {
    return (size_t)lcg_hash_word(0, (uintptr_t)address) & (blocks->slot_count - 1);
}

static struct block *slot_of(const struct blocks *blocks, const void *address) {
    size_t at = home_of(blocks, address);
    while (blocks->slots[at].address && blocks->slots[at].address != address) {
        at = (at + 1) & (blocks->slot_count - 1);
    }
    return &blocks->slots[at];
}

struct block *lcg_blocks_find(const struct blocks *blocks, const void *address) {
    struct block *slot = blocks->count > 0 ? slot_of(blocks, address) : NULL;
    return slot && slot->address ? slot : NULL;
}

static bool grow(struct blocks *blocks) {
    struct blocks larger = {NULL, blocks->count, MAX(2 * blocks->slot_count, 64)};
    if (!(larger.slots = calloc(larger.slot_count, sizeof *larger.slots))) {
        return false;
    }
    for (size_t at = 0; at < blocks->slot_count; at++) {
        if (blocks->slots[at].address) {
            *slot_of(&larger, blocks->slots[at].address) = blocks->slots[at];
        }
    }
    free(blocks->slots);
    *blocks = larger;
    return true;
}

bool lcg_blocks_add(struct blocks *blocks, struct block block) {
    if (blocks->count >= blocks->slot_count / 4 * 3 && !grow(blocks)) {
        return false;
    }
    *slot_of(blocks, block.address) = block;
    blocks->count++;
    return true;
}

void lcg_blocks_remove(struct blocks *blocks, struct block *block) {
    size_t mask = blocks->slot_count - 1, gap = (size_t)(block - blocks->slots);
    for (size_t at = (gap + 1) & mask; blocks->slots[at].address; at = (at + 1) & mask) {
        if (((at - home_of(blocks, blocks->slots[at].address)) & mask) >= ((at - gap) & mask)) {
            blocks->slots[gap] = blocks->slots[at];
            gap = at;
        }
    }
    blocks->slots[gap].address = NULL;
    blocks->count--;
}
