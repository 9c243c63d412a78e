/*
 * A hash table from a key of 128 bits to a row of 64-bit values. Rows are numbered as they are
 * added, and are never removed.
 */
#ifndef LCG_BASE_TABLE_H
#define LCG_BASE_TABLE_H

#include "base/hash.h"

struct key {
    uint32_t parts[4];
};

/* A key of up to four integers, for a table whose keys are only looked up. */
#define KEY(...) ((struct key){{__VA_ARGS__}})

/*
 * A table whose keys are read back names their parts in a struct of up to 16 bytes with no padding.
 * The first makes a key of such a struct, which must be an lvalue; the second gives a row's.
 */
#define NAMED_KEY(...)                                                                             \
    (*(struct key *)memcpy(&(struct key){{0}}, &(__VA_ARGS__), sizeof(__VA_ARGS__)))
#define KEY_AT(type, table, row) (*(type *)memcpy(&(type){0}, &(table)->keys[row], sizeof(type)))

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
    return KEY((uint32_t)first, (uint32_t)(first >> 32), (uint32_t)second,
               (uint32_t)(second >> 32));
}

static inline struct key lcg_key_of_pointer(const void *pointer) {
    return lcg_key_of_words((uintptr_t)pointer, 0);
}

/* The first word of a key that one of the two above has made. */
static inline uint64_t lcg_first_word(struct key key) {
    return (uint64_t)key.parts[1] << 32 | key.parts[0];
}

static inline uint32_t *lcg_table_slot(const struct table *table, struct key key) {
    uint64_t hash = lcg_hash_word(lcg_hash_word(0, lcg_first_word(key)),
                                  (uint64_t)key.parts[3] << 32 | key.parts[2]);
    for (;; hash++) {
        uint32_t *slot = &table->slots[hash & (table->slot_count - 1)];
        if (*slot == 0) {
            return slot;
        }
        const uint32_t *held = table->keys[*slot - 1].parts;
        if (held[0] == key.parts[0] && held[1] == key.parts[1] && held[2] == key.parts[2] &&
            held[3] == key.parts[3]) {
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

/* Drops the rows and keeps the memory, so as many can be added again for certain. */
void lcg_table_clear(struct table *table);

/* Leaves an empty table of the same width. */
void lcg_table_free(struct table *table);

#endif
