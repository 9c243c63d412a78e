/* Growable arrays that survive a failed allocation. All zeroes is an empty array. */
#ifndef LCG_BASE_ARRAY_H
#define LCG_BASE_ARRAY_H

#include "base/common.h"

#define ARRAY(type)                                                                                \
    struct {                                                                                       \
        type *items;                                                                               \
        uint32_t count, capacity;                                                                  \
    }

/* Makes room for `needed` items. False when memory runs out, with the array unchanged. */
#define ARRAY_RESERVE(array, needed)                                                               \
    ((needed) <= (array).capacity ||                                                               \
     lcg_array_grow(&(array).items, &(array).capacity, (needed), sizeof(array).items[0]))

/* Appends the value, which may be a compound literal. False when memory runs out. */
#define ARRAY_PUSH(array, ...)                                                                     \
    (ARRAY_RESERVE(array, (size_t)(array).count + 1) &&                                            \
     ((array).items[(array).count] = (__VA_ARGS__), ++(array).count))

#define ARRAY_LAST(array) ((array).items[(array).count - 1])

/* `items` is the address of the array's pointer. New room is zeroed. */
bool lcg_array_grow(void *items, uint32_t *capacity, size_t needed, size_t item_size);

/* Like calloc, but NULL means failure even when the count is zero. */
void *lcg_array_new(size_t count, size_t item_size);

typedef int id_comparer(const void *context, uint32_t a, uint32_t b);

/* Returns 0 to count - 1 in a stable order, for the caller to free. NULL when memory runs out. */
uint32_t *lcg_sorted_ids(uint32_t count, id_comparer *compare, const void *context);

#endif
