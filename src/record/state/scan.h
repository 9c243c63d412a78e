/*
 * An index of the functions that can be reached by string keys from _G, package.loaded and the
 * registry's metatables. The scan is raw and allocates nothing on the Lua heap.
 */
#ifndef LCG_RECORD_STATE_SCAN_H
#define LCG_RECORD_STATE_SCAN_H

#include "base/strings.h"
#include "vm/anchors.h"

/* A key that leads from a table to a table or a function. */
struct link {
    uint32_t parent; /* a table's number, or NONE at the top */
    uint32_t key;
    uint32_t next;       /* another link to the same table, Lua line or C function */
    const void *address; /* for a Lua function, its prototype */
};

struct scanned_table {
    uint32_t links; /* the first of those that lead here */
    uint32_t depth;
    bool holds_methods; /* a metatable in the registry, or its __index */
    bool skipped;
    uint32_t visited_in; /* the last level whose search passed through it */
    bool exhausted;      /* nothing below it is left to scan */
    char *path;          /* the best one, once it has been asked for */
};

/* All zeroes is an index that has not been made. */
struct scan {
    struct strings keys;
    ARRAY(struct link) links;
    ARRAY(struct scanned_table) tables;
    struct table table_index; /* its row n belongs to table n */
    struct table functions;   /* the first link + 1 */
    uint64_t entries;         /* looked at so far */
    uint32_t modules;
    bool made, failed;
};

/* Makes the index, or makes it again if that is cheap or more modules have been loaded. */
void lcg_scan_refresh(struct scan *scan, const struct vm *vm, lua_State *helper);

/* The first link to a C function, or to any Lua function defined on that line; or NONE. */
uint32_t lcg_scan_native(const struct scan *scan, uintptr_t code, const void *value);
uint32_t lcg_scan_line(const struct scan *scan, const char *chunk_name, uint32_t line);

void lcg_scan_free(struct scan *scan);

#endif
