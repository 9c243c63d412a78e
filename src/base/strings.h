/* Interned byte strings, numbered as they are added. All zeroes is an empty set. */
#ifndef LCG_BASE_STRINGS_H
#define LCG_BASE_STRINGS_H

#include "base/array.h"
#include "base/table.h"

struct string {
    char *text; /* ends in a NUL and never moves */
    size_t length;
};

struct strings {
    ARRAY(struct string) all;
    struct table index; /* its row n belongs to string n */
};

/* The id of these bytes, added if they are new. NONE when memory runs out. */
uint32_t lcg_intern(struct strings *strings, const void *bytes, size_t length);
uint32_t lcg_intern_text(struct strings *strings, const char *text);

/* The id of these bytes, or NONE. */
uint32_t lcg_strings_find(const struct strings *strings, const void *bytes, size_t length);

static inline const char *lcg_string(const struct strings *strings, uint32_t id) {
    return strings->all.items[id].text;
}

void lcg_strings_free(struct strings *strings);

#endif
