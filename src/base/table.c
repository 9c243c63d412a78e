/* Adds rows to a hash table, and grows it. Lookups are inline, in the header. */
#include "base/table.h"

#include <stdlib.h>

static bool grow(struct table *table) {
    size_t row_size = MAX(table->width, 1) * sizeof *table->values;
    size_t rows = MAX(table->slot_count, 8);
    if (rows > NONE / 4 || rows > SIZE_MAX / MAX(row_size, sizeof *table->keys)) {
        return false;
    }
    struct key *keys = realloc(table->keys, rows * sizeof *keys);
    if (!keys) {
        return false;
    }
    table->keys = keys;
    uint64_t *values = realloc(table->values, rows * row_size);
    if (!values) {
        return false;
    }
    table->values = values;
    uint32_t *slots = calloc(rows * 2, sizeof *slots);
    if (!slots) {
        return false;
    }
    free(table->slots);
    table->slots = slots;
    table->slot_count = (uint32_t)rows * 2;
    for (uint32_t row = 0; row < table->count; row++) {
        *lcg_table_slot(table, keys[row]) = row + 1;
    }
    return true;
}

bool lcg_table_make_room(struct table *table) {
    return table->count < table->slot_count / 2 || grow(table);
}

uint32_t lcg_table_add(struct table *table, struct key key) {
    uint32_t row = lcg_table_find(table, key);
    if (row != NONE) {
        return row;
    }
    if (!lcg_table_make_room(table)) {
        return NONE;
    }
    row = table->count++;
    *lcg_table_slot(table, key) = row + 1;
    table->keys[row] = key;
    memset(lcg_table_row(table, row), 0, table->width * sizeof *table->values);
    return row;
}

uint64_t *lcg_table_values(struct table *table, struct key key) {
    uint32_t row = lcg_table_add(table, key);
    return row == NONE ? NULL : lcg_table_row(table, row);
}

void lcg_table_clear(struct table *table) {
    if (table->count > 0) {
        memset(table->slots, 0, table->slot_count * sizeof *table->slots);
        table->count = 0;
    }
}

void lcg_table_free(struct table *table) {
    free(table->slots);
    free(table->keys);
    free(table->values);
    *table = (struct table){.width = table->width};
}
