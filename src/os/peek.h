/*
 * Reads memory that may be gone, through the kernel, so that a bad address is no crash. A signal
 * handler or another thread may use it. Only Linux can.
 */
#ifndef LCG_OS_PEEK_H
#define LCG_OS_PEEK_H

#include "base/common.h"

enum { PEEK_BLOCK_SIZE = 256, PEEK_BLOCKS = 4 };

/* One short look at the memory, which keeps the blocks that it has read. */
struct peek {
    int descriptor;                 /* of /proc/self/mem, or -1 */
    long process;                   /* or 0 until it is needed */
    uintptr_t sure_start, sure_end; /* what is read directly, such as the thread's own stack */

    /* While `trusts` is set so is all else, except a block that is known to have been freed. */
    bool trusts;
    uintptr_t freed_start, freed_end;

    unsigned next;
    uintptr_t addresses[PEEK_BLOCKS];
    unsigned char blocks[PEEK_BLOCKS][PEEK_BLOCK_SIZE];
};

/* Chooses the way, outside any handler. False if there is none. */
bool lcg_peek_prepare(void);

void lcg_peek_begin(struct peek *peek);
void lcg_peek_end(struct peek *peek);

/* The aligned number of 1, 2, 4 or 8 bytes at that address. 0 if it cannot be read. */
uint64_t lcg_peek(struct peek *peek, uintptr_t address, size_t size);

static inline uintptr_t lcg_peek_word(struct peek *peek, uintptr_t address) {
    return (uintptr_t)lcg_peek(peek, address, sizeof(uintptr_t));
}

#endif
