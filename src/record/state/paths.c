/* Chooses among the links to a function, and then among the paths to the table that holds it. */
#include "record/state/paths.h"

#include <stdlib.h>

#include "base/text.h"

static uint32_t depth_of(const struct scan *scan, uint32_t table) {
    return table == NONE ? 0 : scan->tables.items[table].depth;
}

/* A global such as `lg` is somebody's short cut, unless it is how a module's name begins. */
static enum top top_of(const struct scan *scan, const struct link *link, uint32_t first) {
    const char *key = lcg_string(&scan->keys, link->key);
    for (uint32_t at = first; link->top == TOP_GLOBALS && at != NONE;
         at = scan->links.items[at].next) {
        const struct link *other = &scan->links.items[at];
        if (other->parent == NONE && other->top == TOP_LOADED &&
            lcg_starts_with(lcg_string(&scan->keys, other->key), key)) {
            return TOP_LOADED;
        }
    }
    return link->top;
}

static void put_path(struct output *out, struct scan *scan, const struct link *link, bool is_call);

/* The shallowest, then the best top, then the shortest. NULL when memory runs out. */
static const char *path_of_table(struct scan *scan, uint32_t id) { /* NOLINT(misc-no-recursion) */
    enum { FEW_LINKS = 64 };
    struct scanned_table *table = &scan->tables.items[id];
    char *best = NULL;
    enum top best_top = TOP_GLOBALS;
    uint32_t count = 0;
    for (uint32_t at = table->links; !table->path && at != NONE; at = scan->links.items[at].next) {
        count++;
    }
    for (uint32_t at = table->links; !table->path && at != NONE; at = scan->links.items[at].next) {
        const struct link *link = &scan->links.items[at];
        if (depth_of(scan, link->parent) >= table->depth) {
            continue;
        }
        struct output text = {0};
        put_path(&text, scan, link, false);
        char *path = lcg_output_take(&text);
        enum top top = link->parent != NONE ? TOP_GLOBALS
                       : count <= FEW_LINKS ? top_of(scan, link, table->links)
                                            : link->top;
        if (!path || !best || top < best_top || (top == best_top && lcg_is_shorter(path, best))) {
            free(best);
            best = path;
            best_top = top;
        } else {
            free(path);
        }
        if (!best) {
            break;
        }
    }
    return table->path = table->path ? table->path : best;
}

/* NOLINTNEXTLINE(misc-no-recursion): tables are at most MAX_DEPTH deep */
static void put_path(struct output *out, struct scan *scan, const struct link *link, bool is_call) {
    const char *path = link->parent == NONE ? "" : path_of_table(scan, link->parent);
    if (!path) {
        lcg_output_fail(out);
    } else if (link->parent != NONE) {
        lcg_printf(out, "%s%c", path,
                   is_call && scan->tables.items[link->parent].holds_methods ? ':' : '.');
    }
    lcg_put(out, lcg_string(&scan->keys, link->key));
}

static bool is_metamethod(const struct scan *scan, const struct link *link) {
    return lcg_starts_with(lcg_string(&scan->keys, link->key), "__");
}

/*
 * The library that owns a C function is the table with the most of them. Other tables have only
 * borrowed it. Positive if `a` is the better, and 0 if they have an equal claim.
 */
static int compare_claims(const struct scan *scan, const struct link *a, const struct link *b) {
    uint32_t natives_a = a->parent == NONE ? 1 : scan->tables.items[a->parent].natives;
    uint32_t natives_b = b->parent == NONE ? 1 : scan->tables.items[b->parent].natives;
    int order = COMPARE(is_metamethod(scan, b), is_metamethod(scan, a));
    order = order ? order : COMPARE(natives_a, natives_b);
    return order ? order : COMPARE(depth_of(scan, b->parent), depth_of(scan, a->parent));
}

/* In a library even a key such as `glUniformMatrix2x3x4` is a name. */
static bool is_usable(const struct scan *scan, const struct link *link) {
    enum { LIBRARY_SIZE = 4 };
    return !link->is_data ||
           (link->parent != NONE && scan->tables.items[link->parent].natives >= LIBRARY_SIZE &&
            !strpbrk(lcg_string(&scan->keys, link->key), " -./:"));
}

void lcg_put_native_path(struct output *name, struct scan *scan, uint32_t first) {
    const struct link *best = NULL;
    bool has_other_table = false, has_other_key = false;
    for (uint32_t at = first; at != NONE; at = scan->links.items[at].next) {
        const struct link *link = &scan->links.items[at];
        int order = !is_usable(scan, link) ? -1 : best ? compare_claims(scan, link, best) : 1;
        if (order > 0) {
            best = link;
            has_other_table = has_other_key = false;
        } else if (order == 0) {
            has_other_table |= link->parent != best->parent;
            has_other_key |= link->key != best->key;
            /* Keys of one library for one function are synonyms. */
            best = lcg_is_shorter(lcg_string(&scan->keys, link->key),
                                  lcg_string(&scan->keys, best->key))
                       ? link
                       : best;
        }
    }
    if (best && !has_other_table) {
        put_path(name, scan, best, true);
    } else if (best && !has_other_key) {
        lcg_put(name, lcg_string(&scan->keys, best->key));
    }
}

void lcg_put_lua_path(struct output *name, struct scan *scan, uint32_t first, const void *closure) {
    const struct link *links = scan->links.items, *only = NULL;
    bool has_plain_key = false, has_other_table = false;
    for (uint32_t at = first; at != NONE; at = links[at].next) {
        if (links[at].wraps_key || links[at].value != closure) {
            return; /* It is one wrapper for many. */
        }
        has_plain_key |= !is_metamethod(scan, &links[at]);
    }
    for (uint32_t at = first; at != NONE; at = links[at].next) {
        if (has_plain_key && is_metamethod(scan, &links[at])) {
            continue;
        }
        if (links[at].is_data || (only && only->key != links[at].key)) {
            return;
        }
        has_other_table |= only && only->parent != links[at].parent;
        only = &links[at];
    }
    if (only && has_other_table) { /* as an inherited method is */
        lcg_put(name, lcg_string(&scan->keys, only->key));
    } else if (only) {
        put_path(name, scan, only, true);
    }
}
