/* Gives each object of the heap to one path, and adds up their sizes by path and type. */
#ifndef LCG_RECORD_HEAP_HOLDERS_H
#define LCG_RECORD_HEAP_HOLDERS_H

#include "record/heap/path_tree.h"
#include "record/heap/vocabulary.h"

struct holding {
    uint32_t path;
    uint32_t kind;      /* an enum object_kind, or OBJECT_KINDS for the VM's own memory */
    uint32_t class_row; /* in the vocabulary, or NONE */
};

enum { HELD_BYTES, HELD_OBJECTS, HELD_COLUMNS };

struct holders {
    struct path_tree tree;
    struct table holdings;    /* by struct holding */
    uint64_t uncounted_bytes; /* of those, what `collectgarbage "count"` leaves out */
};

/* What belongs to the profiler. Either may be NULL. */
struct own_objects {
    const void *helper;
    const void *methods; /* the class of profiles */
};

/* False when memory runs out. Free them either way. */
bool lcg_holders_find(struct holders *holders, struct vocabulary *vocabulary,
                      struct own_objects own);
void lcg_holders_free(struct holders *holders);

#endif
