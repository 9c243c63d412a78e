/* Walks a heap, and makes a profile of who holds what. */
#ifndef LCG_RECORD_HEAP_HEAP_PROFILE_H
#define LCG_RECORD_HEAP_HEAP_PROFILE_H

#include "model/profile.h"
#include "record/heap/holders.h"

/*
 * Adds the events and the costs to a new profile. `size` is that of the heap just after a full
 * collection, or else 0; what the walk does not find of it gets a row of its own.
 */
void lcg_fill_heap_profile(struct profile *profile, struct heap *heap, struct own_objects own,
                           uint64_t size);

#endif
