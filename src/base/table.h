/* A hash table from four integers to a row of 64-bit values. Rows are numbered as they are added.
 */
#ifndef LCG_BASE_TABLE_H
#define LCG_BASE_TABLE_H

#include "base/hash.h"

struct key {
    uint32_t a, b, c, d;
};

/* Set `width` and zero the rest to make an empty table. */
struct table {
    uint32_t width; /* values in a row */
    uint32_t count;
    uint32_t slot_count; /* a power of two, at least twice `count` */
    uint32_t *slots;     /* a row's number plus one, or 0 */
    struct key *keys;
    uint64_t *values;
};

static inline struct key lcg_key_of_words(uint64_t first, uint64_t second) {
    return (struct key){(uint32_t)first, (uint32_t)(first >> 32), (uint32_t)second,
                        (uint32_t)(second >> 32)};
}

static inline uint32_t *lcg_table_slot(const struct table *table, struct key key) {
    uint64_t hash = lcg_hash_word(lcg_hash_word(0, (uint64_t)key.b << 32 | key.a),
                                  (uint64_t)key.d << 32 | key.c);
    for (;; hash++) {
        uint32_t *slot = &table->slots[hash & (table->slot_count - 1)];
        if (*slot == 0) {
            return slot;
        }
        const struct key *held = &table->keys[*slot - 1];
        if (held->a == key.a && held->b == key.b && held->c == key.c && held->d == key.d) {
            return slot;
        }
    }
}

/* The key's row, or NONE. */
static inline uint32_t lcg_table_find(const struct table *table, struct key key) {
    return table->count ? *lcg_table_slot(table, key) - 1 : NONE;
}

/* Valid until the next row is added. */
static inline uint64_t *lcg_table_row(const struct table *table, uint32_t row) {
    return table->values + (size_t)row * table->width;
}

/* So that the next row can be added for certain. False when memory runs out. */
bool lcg_table_make_room(struct table *table);

/* The key's row, added as zeroes if it is new. NONE when memory runs out. */
uint32_t lcg_table_add(struct table *table, struct key key);

/* The same as a pointer to the values, or NULL. */
uint64_t *lcg_table_values(struct table *table, struct key key);

/* Leaves an empty table of the same width. */
void lcg_table_free(struct table *table);

#endif
