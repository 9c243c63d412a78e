/* Finds the functions that Lua source defines, and the names that it gives them. */
#ifndef LCG_SOURCE_DEFINITIONS_H
#define LCG_SOURCE_DEFINITIONS_H

#include "base/strings.h"

enum { MAX_DEFINED_NAME = 128 };

struct definition {
    uint32_t line, parameters_line; /* a VM gives either one as the line of the definition */
    uint32_t last_line;             /* 0 for a short function, whose end is not known */
    uint32_t parameters;            /* with `self`, and without `...` */
    uint32_t text;                  /* the digest of its tokens from the parameters on; never 0 */
    uint32_t name;                  /* in `names`: such as "Player:update", or "" */
    bool is_nested;                 /* in another function */
};

/* All zeroes is an empty list. */
struct definitions {
    ARRAY(struct definition) all; /* in the order of the text */
    struct strings names;
    struct strings assigned; /* the words that begin a target outside all functions and tables */
    bool is_unbalanced; /* the text is cut or is another language, so last lines mean nothing */
};

/* Fills an empty list. It takes any text, and any dialect of Lua. False when memory runs out. */
bool lcg_find_definitions(struct definitions *found, const char *text);
void lcg_definitions_free(struct definitions *found);

/* What a VM tells of a function. */
struct signature {
    uint32_t line, last_line;
    uint32_t parameters; /* or NONE */
};

/* What all the definitions with one signature agree on. */
struct defined {
    const char *name;     /* "" for an anonymous function; NULL if they differ, or there are none */
    uint32_t text;        /* or 0 */
    uint32_t twins;       /* the most that have the same text, and at least 1 */
    bool is_alone_at_top; /* there is one, and it is in no other function */
};

struct defined lcg_look_up_definition(const struct definitions *found, struct signature signature);

#endif
