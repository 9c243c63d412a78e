/* Finds the functions that begin on one line of Lua source, and the names that it gives them. */
#ifndef LCG_SOURCE_DEFINITIONS_H
#define LCG_SOURCE_DEFINITIONS_H

#include "base/common.h"

enum { MAX_DEFINITIONS = 16, MAX_DEFINED_NAME = 128 };

struct definition {
    char name[MAX_DEFINED_NAME]; /* such as "Player:update"; empty when there is none */
    uint64_t text_hash;          /* of its tokens, or 0 if it goes on to the next line */
    uint32_t parameters;         /* with `self`; NONE if they go on to the next line */
};

struct definitions {
    uint32_t count;
    bool cut; /* the line is too long to be read to its end */
    struct definition items[MAX_DEFINITIONS];
};

void lcg_find_definitions(struct definitions *found, const char *line);

/* The greatest number of functions on the line that have the same text. */
uint32_t lcg_count_identical(const struct definitions *found);

#endif
