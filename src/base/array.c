/* Grows arrays by doubling, and sorts ids with a merge sort, which is stable. */
#include "base/array.h"

#include <stdlib.h>
#include <string.h>

bool lcg_array_grow(void *items, uint32_t *capacity, size_t needed, size_t item_size) {
    if (needed > NONE / 2) {
        return false;
    }
    size_t grown = MAX(needed, MAX((size_t)*capacity * 2, 8));
    if (grown > SIZE_MAX / item_size) {
        return false;
    }
    char *block;
    memcpy(&block, items, sizeof block);
    block = realloc(block, grown * item_size);
    if (!block) {
        return false;
    }
    memset(block + *capacity * item_size, 0, (grown - *capacity) * item_size);
    memcpy(items, &block, sizeof block);
    *capacity = (uint32_t)grown;
    return true;
}

void *lcg_array_new(size_t count, size_t item_size) {
    return calloc(MAX(count, 1), item_size);
}

/* A merge sort, because qsort is not stable and has no portable way to pass a context. */
uint32_t *lcg_sorted_ids(uint32_t count, id_comparer *compare, const void *context) {
    uint32_t *from = lcg_array_new(count, sizeof *from);
    uint32_t *to = lcg_array_new(count, sizeof *to);
    if (!from || !to) {
        free(from);
        free(to);
        return NULL;
    }
    for (uint32_t id = 0; id < count; id++) {
        from[id] = id;
    }
    for (size_t width = 1; width < count; width *= 2) {
        for (size_t start = 0; start < count; start += 2 * width) {
            size_t middle = MIN(start + width, count), end = MIN(start + 2 * width, count);
            for (size_t left = start, right = middle, at = start; at < end; at++) {
                bool left_first = right == end ||
                                  (left < middle && compare(context, from[left], from[right]) <= 0);
                to[at] = left_first ? from[left++] : from[right++];
            }
        }
        uint32_t *merged = to;
        to = from;
        from = merged;
    }
    free(to);
    return from;
}
