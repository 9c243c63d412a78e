/*
 * Copies a profile into one block of memory, which needs no freeing but that of the block. A Lua
 * userdata can be that block: the collector then knows the profile's size, and needs no finalizer.
 */
#ifndef LCG_MODEL_PACKING_H
#define LCG_MODEL_PACKING_H

#include "model/profile.h"

size_t lcg_packed_size(const struct profile *profile);

/* `block` has that size, is aligned for a uint64_t, and must not move. The copy cannot grow. */
const struct profile *lcg_pack(void *block, const struct profile *profile);

#endif
