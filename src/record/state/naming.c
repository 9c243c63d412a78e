/*
 * Offers every path to a function as its name, and takes the one that agrees best with its
 * definition, then the shallowest, then the shortest.
 */
#include "record/state/naming.h"

#include <stdlib.h>

#include "base/text.h"
#include "model/profile.h"

struct candidate {
    char *text;
    unsigned agreement; /* the keys at its end that the definition has too */
    uint32_t depth;
};

struct choice {
    struct scan *scan;
    const char *definition;
    struct candidate best;
    bool failed;
};

static bool is_better(const struct candidate *a, const struct candidate *b) {
    if (!b->text || a->agreement != b->agreement) {
        return !b->text || a->agreement > b->agreement;
    }
    if (a->depth != b->depth) {
        return a->depth < b->depth;
    }
    size_t length_a = strlen(a->text), length_b = strlen(b->text);
    return length_a != length_b ? length_a < length_b : strcmp(a->text, b->text) < 0;
}

static const char *path_of_table(struct scan *scan, uint32_t id);

/* Offers the best path to the link's table, followed by the separator and `ending`. */
/* NOLINTNEXTLINE(misc-no-recursion): tables are at most MAX_DEPTH deep */
static void offer(struct choice *choice, uint32_t parent, char separator, const char *ending,
                  unsigned agreement) {
    struct output text = {0};
    struct candidate candidate = {.agreement = agreement};
    if (parent != NONE) {
        const char *path = path_of_table(choice->scan, parent);
        choice->failed |= !path;
        lcg_printf(&text, "%s%c", path ? path : "", separator);
        candidate.depth = choice->scan->tables.items[parent].depth;
    }
    lcg_put(&text, ending);
    candidate.text = lcg_output_take(&text);
    choice->failed |= !candidate.text;
    if (candidate.text && is_better(&candidate, &choice->best)) {
        free(choice->best.text);
        choice->best = candidate;
    } else {
        free(candidate.text);
    }
}

static uint32_t depth_of(const struct scan *scan, uint32_t table) {
    return table == NONE ? 0 : scan->tables.items[table].depth;
}

static const char *path_of_table(struct scan *scan, uint32_t id) { /* NOLINT(misc-no-recursion) */
    struct scanned_table *table = &scan->tables.items[id];
    struct choice choice = {.scan = scan};
    for (uint32_t at = table->links; !table->path && at != NONE; at = scan->links.items[at].next) {
        const struct link *link = &scan->links.items[at];
        if (depth_of(scan, link->parent) < table->depth) {
            offer(&choice, link->parent, '.', lcg_string(&scan->keys, link->key), 0);
        }
    }
    if (choice.failed) {
        free(choice.best.text);
    } else if (!table->path) {
        table->path = choice.best.text;
    }
    return table->path;
}

/* Where `key` begins, if the definition's first `end` bytes end in it as a whole part; or -1. */
static ptrdiff_t match_part(const char *definition, ptrdiff_t end, const char *key) {
    ptrdiff_t start = end - (ptrdiff_t)strlen(key);
    bool matches = start >= 0 && memcmp(definition + start, key, (size_t)(end - start)) == 0 &&
                   (start == 0 || strchr(".:", definition[start - 1]));
    return matches ? start : -1;
}

/* Whether a module such as "sky.stars" is what the first `end` bytes call Stars. */
static bool names_module(const char *definition, ptrdiff_t end, const char *module) {
    char table[MAX_DEFINED_NAME];
    const char *dot = strrchr(module, '.');
    snprintf(table, sizeof table, "%.*s", (int)end, definition);
    return lcg_equal_ignoring_case(table, dot ? dot + 1 : module);
}

/* Offers the paths through a link that end as the definition does, for as long as they agree. */
/* NOLINTNEXTLINE(misc-no-recursion): each step uses up a part of the definition */
static bool offer_agreeing(struct choice *choice, const struct link *link, ptrdiff_t end,
                           unsigned agreement) {
    const struct scan *scan = choice->scan;
    const char *key = lcg_string(&scan->keys, link->key);
    ptrdiff_t start = match_part(choice->definition, end, key);
    if (start < 0) {
        if (agreement > 0 && link->parent == NONE && names_module(choice->definition, end, key)) {
            char path[1024];
            snprintf(path, sizeof path, "%s%s", key, choice->definition + end);
            offer(choice, NONE, 0, path, agreement + 1);
        }
        return false;
    }
    const struct scanned_table *parent =
        link->parent == NONE ? NULL : &scan->tables.items[link->parent];
    bool method = (start > 0 && choice->definition[start - 1] == ':') ||
                  (agreement == 0 && parent && parent->holds_methods);
    offer(choice, link->parent, method ? ':' : '.', choice->definition + start, agreement + 1);
    for (uint32_t at = parent && start > 0 ? parent->links : NONE; at != NONE;
         at = scan->links.items[at].next) {
        offer_agreeing(choice, &scan->links.items[at], start - 1, agreement + 1);
    }
    return true;
}

static void offer_link(struct choice *choice, const struct link *link) {
    const struct scan *scan = choice->scan;
    if (!offer_agreeing(choice, link, (ptrdiff_t)strlen(choice->definition), 0)) {
        bool method = link->parent != NONE && scan->tables.items[link->parent].holds_methods;
        offer(choice, link->parent, method ? ':' : '.', lcg_string(&scan->keys, link->key), 0);
    }
}

/* With `address`, only the links to that prototype. */
static void offer_links(struct choice *choice, uint32_t first, const void *address) {
    for (uint32_t at = first; at != NONE; at = choice->scan->links.items[at].next) {
        const struct link *link = &choice->scan->links.items[at];
        if (!address || link->address == address) {
            offer_link(choice, link);
        }
    }
}

/* The name that the line gives this function, or "" if several of its definitions could be it. */
static const char *defined_name(const struct routine *routine, const struct definitions *found) {
    const char *name = NULL;
    for (uint32_t at = 0; at < found->count && !found->cut; at++) {
        const struct definition *definition = &found->items[at];
        bool parameters_differ = definition->parameters != routine->parameters &&
                                 definition->parameters != NONE && routine->parameters != NONE;
        if (parameters_differ || routine->one_line != (definition->text_hash != 0)) {
            continue;
        }
        if (name && !lcg_equal(name, definition->name)) {
            return "";
        }
        name = definition->name;
    }
    return name ? name : "";
}

bool lcg_settle_name(struct routine *routine, struct catalog *catalog, struct scan *scan) {
    struct choice choice = {.scan = scan, .definition = ""};
    struct definitions found;
    if (routine->native) {
        offer_links(&choice, lcg_scan_native(scan, routine->native_code, routine->address), NULL);
    } else {
        const char *chunk_name = lcg_string(&catalog->chunks.names, routine->chunk);
        uint32_t first = lcg_scan_line(scan, chunk_name, routine->line);
        if (!lcg_chunk_definitions(&catalog->chunks, routine->chunk, routine->line, &found)) {
            return false;
        }
        choice.definition = defined_name(routine, &found);
        /* Alone on its line, it is also what another copy of the chunk defined there. */
        offer_links(&choice, first, found.count == 1 && !found.cut ? NULL : routine->address);
    }
    const char *name = choice.best.text;
    if (!name && *choice.definition) {
        name = choice.definition;
    } else if (!name && routine->main) {
        name = NAME_MAIN;
    } else if (!name && !(name = routine->call_site_name)) {
        name = routine->native ? NAME_NATIVE : NAME_ANONYMOUS;
    }
    if (!choice.failed && !scan->failed) {
        routine->name = lcg_catalog_keep_name(catalog, name);
    }
    free(choice.best.text);
    return routine->name != NULL;
}
