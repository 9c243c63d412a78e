/*
 * The words that a heap profile may use: which keys are names in the program and which are the
 * user's data, and which tables are classes. A first walk of the heap finds out.
 */
#ifndef LCG_RECORD_HEAP_VOCABULARY_H
#define LCG_RECORD_HEAP_VOCABULARY_H

#include "vm/heap.h"

struct vocabulary {
    struct object_visitor visitor;
    struct heap *heap;
    struct address_set reached;
    struct address_set in_code;  /* the strings that some living function spells out */
    struct address_set met_once; /* as a class */
    struct table classes;        /* by class table: a struct class_row */
    bool failed;
};

struct class_row {
    uint32_t path;        /* by which it is held, plus 1; for the user to set */
    const void *own_name; /* a string, or NULL */
};

/* False when memory runs out. Free it either way. */
bool lcg_vocabulary_learn(struct vocabulary *vocabulary, struct heap *heap);
void lcg_vocabulary_free(struct vocabulary *vocabulary);

/* NULL if the entry's key is data. */
const char *lcg_name_of_key(struct vocabulary *vocabulary, const void *table,
                            const struct table_entry *entry);

/* Whether a text from the program can be a step of a path, or the name of a class. */
bool lcg_can_be_step(const char *text);

/* The row in `classes`, or NONE. */
static inline uint32_t lcg_find_class(const struct vocabulary *vocabulary, const void *table) {
    return table ? lcg_table_find(&vocabulary->classes, lcg_key_of_pointer(table)) : NONE;
}

static inline struct class_row *lcg_class_at(const struct vocabulary *vocabulary, uint32_t row) {
    return (struct class_row *)lcg_table_row(&vocabulary->classes, row);
}

#endif
