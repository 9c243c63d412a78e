/*
 * A function goes by the name in its definition. Where it is stored changes as the program runs, so
 * a path is used only if it agrees, and begins at something that the function's own file makes: its
 * module, or a global that it assigns to.
 *
 *   in ui/menu.lua                 stored at        is named
 *   function M.draw()              ui.menu.draw     ui.menu.draw
 *   local function fit()           ui.menu.fit      ui.menu.fit
 *   function M.draw(), Menu = M    Menu.draw        Menu.draw
 *   function Item:draw()           scene.first.draw Item:draw
 *   on("key", function()           handlers.key     (anonymous)
 *
 * Only a function with no source is named by its path alone; see paths.h.
 */
#include "record/state/naming.h"

#include <stdlib.h>

#include "base/path.h"
#include "base/text.h"
#include "record/state/paths.h"

/* What a path puts before the definition. */
struct prefix {
    const char *text; /* NULL for none */
    const char *rest; /* of the definition, which follows it */
    bool is_module;
};

struct namer {
    const struct scan *scan;
    const char *file, *defined;
    const struct strings *globals; /* that may begin a path, or NULL */
    struct prefix best;
};

/* Whether `require` of that name would lead to the file, as "ui.menu" does to ui/menu/init.lua. */
static bool is_module_of(const char *module, const char *file) {
    char path[1024];
    const char *ending = strrchr(lcg_base_name(file), '.');
    int length = snprintf(path, sizeof path, "%s", module);
    if (!ending || length > (int)sizeof path / 2 || strlen(ending) > 16) {
        return false;
    }
    for (char *dot = path; (dot = strchr(dot, '.')); *dot = '/') {
    }
    snprintf(path + length, sizeof path - (size_t)length, "%s", ending);
    bool is_plain = lcg_ends_in_path(file, path);
    snprintf(path + length, sizeof path - (size_t)length, "/init%s", ending);
    return is_plain || lcg_ends_in_path(file, path);
}

/* The shortest name of the file's module among a chain of links, or NULL. */
static const char *module_among(const struct namer *namer, uint32_t first) {
    const char *best = NULL;
    for (uint32_t at = first; at != NONE; at = namer->scan->links.items[at].next) {
        const struct link *link = &namer->scan->links.items[at];
        const char *key = lcg_string(&namer->scan->keys, link->key);
        if (link->parent == NONE && link->top == TOP_LOADED && lcg_is_shorter(key, best) &&
            is_module_of(key, namer->file)) {
            best = key;
        }
    }
    return best;
}

/* Whether the module's name says all that the definition's first `length` bytes do. */
static bool may_replace(const char *defined, size_t length, const char *module) {
    static const char *const empty_words[] = {"mod", "module", "exports", "export", "lib", "api"};
    char head[MAX_DEFINED_NAME];
    snprintf(head, sizeof head, "%.*s", (int)length, defined);
    for (size_t at = 0; at < COUNT_OF(empty_words); at++) {
        if (lcg_equal_ignoring_case(head, empty_words[at])) {
            return true;
        }
    }
    const char *last = strrchr(module, '.');
    return length <= 2 || (last && lcg_equal_ignoring_case(head, last + 1));
}

static bool is_global(const struct scan *scan, uint32_t first, const char *name, size_t length) {
    uint32_t key = lcg_strings_find(&scan->keys, name, length);
    for (uint32_t at = first; at != NONE; at = scan->links.items[at].next) {
        const struct link *link = &scan->links.items[at];
        if (link->parent == NONE && link->top == TOP_GLOBALS && link->key == key) {
            return true;
        }
    }
    return false;
}

/* The shortest global among a chain of links that the file assigns to, or NULL. */
static const char *global_among(const struct namer *namer, uint32_t first) {
    const char *best = NULL;
    for (uint32_t at = first; namer->globals && at != NONE;
         at = namer->scan->links.items[at].next) {
        const struct link *link = &namer->scan->links.items[at];
        const char *key = lcg_string(&namer->scan->keys, link->key);
        if (link->parent == NONE && link->top == TOP_GLOBALS && lcg_is_shorter(key, best) &&
            lcg_strings_find(namer->globals, key, strlen(key)) != NONE) {
            best = key;
        }
    }
    return best;
}

static void offer(struct namer *namer, struct prefix prefix) {
    struct prefix best = namer->best;
    int order = !best.text ? 1 : COMPARE(prefix.is_module, best.is_module);
    order = order ? order : COMPARE(prefix.rest, best.rest);
    if (order > 0 || (order == 0 && lcg_is_shorter(prefix.text, best.text))) {
        namer->best = prefix;
    }
}

/* Follows the links backwards for as long as their keys are the definition's parts before `end`. */
/* NOLINTNEXTLINE(misc-no-recursion): each step uses up a part of the definition */
static void follow_agreeing(struct namer *namer, uint32_t first, const char *end) {
    const struct scan *scan = namer->scan;
    const char *start = end;
    for (; start > namer->defined && !strchr(".:", start[-1]); start--) {
    }
    uint32_t key = lcg_strings_find(&scan->keys, start, (size_t)(end - start));
    for (uint32_t at = first; at != NONE; at = scan->links.items[at].next) {
        const struct link *link = &scan->links.items[at];
        if (link->key != key || link->parent == NONE) {
            continue;
        }
        uint32_t above = scan->tables.items[link->parent].links;
        uint32_t tops = scan->tables.items[link->parent].top_links;
        const char *module = module_among(namer, tops);
        size_t head = start == namer->defined ? 0 : (size_t)(start - 1 - namer->defined);
        const char *text = module ? module : global_among(namer, tops);
        if (text && (head == 0 || (may_replace(namer->defined, head, text) &&
                                   !is_global(scan, tops, namer->defined, head)))) {
            offer(namer, (struct prefix){text, namer->defined + head, module != NULL});
        } else if (head > 0) {
            follow_agreeing(namer, above, start - 1);
        }
    }
}

/* For `M[name] = function`, which has a name if one closure has run, and that has one key. */
static void put_only_key(struct output *name, const struct namer *namer, uint32_t first,
                         const void *closure) {
    const struct link *links = namer->scan->links.items;
    const char *module = NULL;
    for (uint32_t at = first; at != NONE; at = links[at].next) {
        if (links[at].value != closure || links[at].key != links[first].key || links[at].is_data) {
            return;
        }
        if (!module && links[at].parent != NONE) {
            module = module_among(namer, namer->scan->tables.items[links[at].parent].top_links);
        }
    }
    if (module) {
        lcg_printf(name, "%s.%s", module, lcg_string(&namer->scan->keys, links[first].key));
    }
}

/* Of several tables that share a function, none may lend it its name. */
static bool has_one_holder(const struct scan *scan, uint32_t first) {
    const struct link *links = scan->links.items;
    uint32_t at = first;
    for (; at != NONE && links[at].parent == links[first].parent; at = links[at].next) {
    }
    return at == NONE;
}

static void put_defined_name(struct output *name, const struct routine *routine,
                             const struct scan *scan) {
    struct namer namer = {scan, routine->chunk->path, routine->defined_name, NULL, {0}};
    uint32_t first =
        routine->source ? lcg_scan_line(scan, routine->chunk_hash, routine->line) : NONE;
    if (routine->is_alone_at_top && has_one_holder(scan, first)) {
        namer.globals = &routine->chunk->edition.definitions.assigned;
    }
    const char *module = NULL;
    if (!*namer.defined && routine->is_alone_at_top && (module = module_among(&namer, first))) {
        lcg_put(name, module); /* `return function` */
    } else if (lcg_ends_with(namer.defined, "]") && routine->is_alone_at_top) {
        put_only_key(name, &namer, first, routine->only_closure);
    } else if (*namer.defined) {
        follow_agreeing(&namer, first, namer.defined + strlen(namer.defined));
    }
    struct prefix best = namer.best;
    if (best.text) {
        lcg_printf(name, "%s%s%s", best.text, best.rest == namer.defined ? "." : "", best.rest);
    } else if (name->length == 0) {
        lcg_put(name, namer.defined);
    }
}

static uint32_t first_link(const struct routine *routine, const struct scan *scan) {
    return routine->native ? lcg_scan_native(scan, routine->native_code, routine->address)
           : routine->is_collected
               ? NONE
               : lcg_scan_prototype(scan, routine->chunk_hash, routine->line, routine->address);
}

static bool has_fixed_name(const struct routine *routine) {
    return routine->main || routine->role == ROLE_HIDDEN || (routine->name && !routine->own_name);
}

enum scan_use lcg_scan_use(const struct routine *routine, const struct scan *scan) {
    if (has_fixed_name(routine) || (routine->defined_name && !routine->source)) {
        return SCAN_ADDS_NOTHING;
    }
    return routine->defined_name               ? SCAN_ADDS_MODULE
           : first_link(routine, scan) != NONE ? SCAN_HAS_NAMED
                                               : SCAN_MAY_NAME;
}

bool lcg_settle_name(struct routine *routine, const struct catalog *catalog, struct scan *scan) {
    routine->name = routine->main ? NAME_MAIN : routine->name;
    /* What was true of a function that has been collected stays true. */
    if (routine->name && (!routine->own_name || routine->named_in == catalog->scans ||
                          (routine->is_collected && !routine->defined_name))) {
        return true;
    }
    struct output name = {0};
    if (routine->defined_name) {
        put_defined_name(&name, routine, scan);
    } else if (routine->native) {
        lcg_put_native_path(&name, scan, first_link(routine, scan));
    } else {
        lcg_put_lua_path(&name, scan, first_link(routine, scan), routine->only_closure);
    }
    if (name.length == 0) {
        lcg_put(&name, routine->native ? NAME_NATIVE : NAME_ANONYMOUS);
    }
    char *text = lcg_output_take(&name);
    if (!text || scan->failed) {
        free(text);
        return false;
    }
    free(routine->own_name);
    routine->name = routine->own_name = text;
    routine->named_in = catalog->scans;
    return true;
}
