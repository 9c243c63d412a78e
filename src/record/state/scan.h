/*
 * An index of the functions that can be reached by string keys from _G, package.loaded and the
 * registry's metatables. The scan is raw and allocates nothing on the Lua heap.
 */
#ifndef LCG_RECORD_STATE_SCAN_H
#define LCG_RECORD_STATE_SCAN_H

#include "base/strings.h"
#include "vm/anchors.h"

/* The tables that a scan starts from. Of two paths, the earlier of these gives the better name. */
enum top { TOP_LOADED, TOP_REGISTRY, TOP_GLOBALS };

/* A key that leads from a table to a table or a function. */
struct link {
    uint32_t parent; /* a table's number, or NONE for a key of `top` */
    uint32_t key;
    uint32_t next; /* another link to the same table, function or line */
    enum top top;
    bool is_data;      /* the key is no name in a program, but such a thing as an id */
    bool wraps_key;    /* the function has the key in an upvalue, so it was made for that key */
    const void *value; /* the function */
};

struct scanned_table {
    uint32_t links;     /* the first of those that lead here */
    uint32_t top_links; /* the first with no parent; all that follow it have none */
    uint32_t depth;
    uint32_t natives;   /* the C functions in it, other than Lua's own */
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
    uint64_t modules;         /* a hash of package.loaded */
    uint64_t nanoseconds;     /* that it took */
    bool made, failed;
};

/*
 * Whether a key looks like something that the program has computed. Names have few digits, as in
 * `vec2` and `mat4x4`, and none on their own, as in `player_17`.
 */
bool lcg_key_looks_like_data(const char *key);

/* Makes the index afresh. */
void lcg_scan_make(struct scan *scan, const struct vm *vm, lua_State *helper);

/* Whether it has yet to be made, or modules have been loaded or replaced since. */
bool lcg_scan_is_outdated(const struct scan *scan, lua_State *helper);

/* Whether making it again would go unnoticed, even in a game's frame. */
bool lcg_scan_is_cheap(const struct scan *scan);

/* The first link to a C function, a prototype, or any Lua function on that line; or NONE. */
uint32_t lcg_scan_native(const struct scan *scan, uintptr_t code, const void *value);
uint32_t lcg_scan_prototype(const struct scan *scan, uint64_t chunk_hash, uint32_t line,
                            const void *prototype);
uint32_t lcg_scan_line(const struct scan *scan, uint64_t chunk_hash, uint32_t line);

void lcg_scan_free(struct scan *scan);

#endif
