/* Searches the tables below _G, package.loaded and the registry, level by level. */
#include "record/state/scan.h"

#include <stdlib.h>

#include "base/text.h"
#include "os/system.h"
#include "record/state/chunks.h"
#include "source/tokens.h"

enum {
    MAX_DEPTH = 8,
    MAX_KEY = 200,
    MAX_TABLE_ENTRIES = 250000, /* a larger table is data, and is passed over */
    MAX_ENTRIES = 2000000,
    CHEAP_ENTRIES = 5000,
};

/*
 * The search goes level by level, so that what is found does not depend on the order of keys.
 * It has no queue, which would have to live on the Lua heap: each level starts again from the top.
 */
struct search {
    struct scan *scan;
    const struct vm *vm;
    lua_State *L;
    enum top top;       /* that is being read */
    uint32_t level;     /* the depth of the tables being read */
    const char *source; /* the last chunk name seen, and its hash */
    uint64_t source_hash;
};

/* `prototype` is NULL for any. */
static struct key lua_key(uint64_t chunk_hash, uint32_t line, const void *prototype) {
    return lcg_key_of_words(lcg_hash_word(chunk_hash, line), (uintptr_t)prototype);
}

static uint32_t first_link(const struct scan *scan, struct key key) {
    uint32_t row = lcg_table_find(&scan->functions, key);
    return row == NONE ? NONE : (uint32_t)*lcg_table_row(&scan->functions, row) - 1;
}

uint32_t lcg_scan_native(const struct scan *scan, uintptr_t code, const void *value) {
    return first_link(scan, lcg_key_of_words(code, (uintptr_t)value));
}

uint32_t lcg_scan_prototype(const struct scan *scan, uint64_t chunk_hash, uint32_t line,
                            const void *prototype) {
    return first_link(scan, lua_key(chunk_hash, line, prototype));
}

uint32_t lcg_scan_line(const struct scan *scan, uint64_t chunk_hash, uint32_t line) {
    return first_link(scan, lua_key(chunk_hash, line, NULL));
}

static uint32_t find_table(const struct search *search) {
    struct key key = lcg_key_of_pointer(lua_topointer(search->L, -1));
    return lcg_table_find(&search->scan->table_index, key);
}

/* The number of the table on top of the stack, or NONE. */
static uint32_t add_table(struct search *search, uint32_t depth) {
    struct scan *scan = search->scan;
    uint32_t id = find_table(search);
    if (id != NONE) {
        return id;
    }
    struct key key = lcg_key_of_pointer(lua_topointer(search->L, -1));
    if (!ARRAY_RESERVE(scan->tables, scan->tables.count + 1) ||
        lcg_table_add(&scan->table_index, key) == NONE) {
        scan->failed = true;
        return NONE;
    }
    /* What a weak table holds depends on the collector. */
    bool weak = lcg_has_metafield(search->L, search->L, -1, KEY_MODE);
    scan->tables.items[scan->tables.count] =
        (struct scanned_table){.links = NONE, .top_links = NONE, .depth = depth, .skipped = weak};
    return scan->tables.count++;
}

/* Names end at a zero byte, so one in a key is spelt out. */
static uint32_t intern_key(struct scan *scan, const char *key, size_t length) {
    char spelt[4 * MAX_KEY];
    size_t end = 0;
    for (size_t at = 0; at < length; at++) {
        size_t size = key[at] ? 1 : 4;
        memcpy(spelt + end, key[at] ? key + at : "\\x00", size);
        end += size;
    }
    return lcg_intern(&scan->keys, spelt, end);
}

/* Adds a link for the key below the top of the stack, and returns its number. */
static uint32_t add_link(struct search *search, struct link link) {
    size_t length;
    const char *key = lua_tolstring(search->L, -2, &length);
    link.top = search->top;
    link.key = intern_key(search->scan, key, length);
    if (link.key == NONE || !ARRAY_PUSH(search->scan->links, link)) {
        search->scan->failed = true;
        return link.next;
    }
    return search->scan->links.count - 1;
}

bool lcg_key_looks_like_data(const char *key) {
    enum { MOST_NUMBERS = 2, MOST_DIGITS = 3 };
    unsigned numbers = 0;
    for (const char *at = key; *at; at++) {
        size_t digits = *at >= '0' && *at <= '9' ? strspn(at, "0123456789") : 0;
        if (!lcg_is_word_byte(*at) ||
            (digits > 0 && (at == key || digits > MOST_DIGITS || (at[-1] == '_' && !at[digits]) ||
                            ++numbers > MOST_NUMBERS))) {
            return true;
        }
        at += digits - (digits > 0);
    }
    return false;
}

/* A module may have any name. */
static bool is_data(const struct search *search, uint32_t parent, const char *key) {
    return !(parent == NONE && search->top == TOP_LOADED) && lcg_key_looks_like_data(key);
}

/* Whether the Lua function on top of the stack has the key below it in an upvalue. */
static bool wraps_key(lua_State *L) {
    bool has_key = false;
    for (int index = 1; !has_key && lua_getupvalue(L, -1, index); index++) {
        has_key = lua_rawequal(L, -1, -3);
        lua_pop(L, 1);
    }
    return has_key;
}

static void add_function_link(struct search *search, struct key function, struct link link) {
    uint64_t *first = lcg_table_values(&search->scan->functions, function);
    if (!first) {
        search->scan->failed = true;
        return;
    }
    link.next = (uint32_t)*first - 1;
    *first = (uint32_t)(add_link(search, link) + 1);
}

static void link_function(struct search *search, uint32_t parent, const char *key) {
    lua_State *L = search->L;
    const struct layout *layout = &search->vm->layout;
    struct link link = {
        .parent = parent, .is_data = is_data(search, parent, key), .value = lua_topointer(L, -1)};
    if (lua_iscfunction(L, -1)) {
        uintptr_t code = lcg_native_code(layout, L, -1);
        if (!lcg_native_builtin(&search->vm->builtins, code).name) {
            add_function_link(search, lcg_key_of_words(code, (uintptr_t)link.value), link);
            if (parent != NONE) {
                search->scan->tables.items[parent].natives++;
            }
        }
        return;
    }
    lua_Debug info;
    lua_pushvalue(L, -1);
    lua_getinfo(L, ">S", &info);
    if (info.source != search->source) {
        search->source = info.source;
        search->source_hash = lcg_chunk_hash(info.source);
    }
    uint32_t line = (uint32_t)MAX(info.linedefined, 0);
    link.wraps_key = wraps_key(L);
    add_function_link(search, lua_key(search->source_hash, line, NULL), link);
    add_function_link(search, lua_key(search->source_hash, line, lcg_prototype(layout, link.value)),
                      link);
}

static uint32_t link_table(struct search *search, uint32_t parent, uint32_t depth) {
    uint32_t id = add_table(search, depth);
    if (id != NONE && search->scan->tables.items[id].depth > 0) {
        struct link link = {.parent = parent, .next = search->scan->tables.items[id].links};
        struct scanned_table *table = &search->scan->tables.items[id];
        table->links = add_link(search, link);
        table->top_links = parent == NONE ? table->links : table->top_links;
    }
    return id;
}

/* The key below the top of the stack, if it can be part of a name. */
static const char *usable_key(lua_State *L) {
    size_t length = 0;
    const char *key = lua_type(L, -2) == LUA_TSTRING ? lua_tolstring(L, -2, &length) : NULL;
    return length > 0 && length <= MAX_KEY ? key : NULL;
}

/* The entries of the table on top of the stack, counted no further than is needed. */
static uint32_t count_entries(lua_State *L) {
    uint32_t count = 0;
    for (lua_pushnil(L); lua_next(L, -2); lua_pop(L, 1)) {
        if (++count > MAX_TABLE_ENTRIES) {
            lua_pop(L, 2);
            break;
        }
    }
    return count;
}

/* Links the contents of the table on top of the stack. False if it is too large. */
static bool read_table(struct search *search, uint32_t parent, uint32_t depth) {
    lua_State *L = search->L;
    uint32_t count = count_entries(L);
    search->scan->entries += count;
    if (count > MAX_TABLE_ENTRIES) {
        return false;
    }
    for (lua_pushnil(L); lua_next(L, -2); lua_pop(L, 1)) {
        const char *key = usable_key(L);
        if (key && lua_isfunction(L, -1)) {
            link_function(search, parent, key);
        } else if (key && lua_istable(L, -1) && !lcg_starts_with(key, "__") &&
                   !is_data(search, parent, key)) {
            link_table(search, parent, depth + 1);
        }
    }
    return true;
}

/* Leaves the key and the table __index of the metatable on top of the stack, if there is one. */
static bool push_methods(lua_State *L) {
    lua_pushvalue(L, -2);
    lua_pushvalue(L, KEY_INDEX);
    lua_rawget(L, -3);
    if (!lua_istable(L, -1)) {
        lua_pop(L, 2);
        return false;
    }
    return true;
}

static void link_methods(struct search *search) {
    bool is_new = find_table(search) == NONE;
    uint32_t id = link_table(search, NONE, 1);
    if (is_new && id != NONE) {
        search->scan->tables.items[id].holds_methods = true;
    }
}

/* On Lua 5.1 a failed allocation in luaL_ref can leave keys that lua_next goes round for ever. */
static bool registry_ends(lua_State *L) {
    uint32_t count = 0;
    for (lua_pushnil(L); lua_next(L, LUA_REGISTRYINDEX); lua_pop(L, 1)) {
        if (++count > MAX_ENTRIES) {
            lua_pop(L, 2);
            return false;
        }
    }
    return true;
}

static void read_registry(struct search *search) {
    lua_State *L = search->L;
    search->top = TOP_REGISTRY;
    for (lua_pushnil(L); lua_next(L, LUA_REGISTRYINDEX); lua_pop(L, 1)) {
        const char *key = usable_key(L);
        if (key && key[0] != '_' && lua_istable(L, -1)) {
            link_methods(search);
            if (push_methods(L)) {
                link_methods(search);
                lua_pop(L, 2);
            }
        }
    }
}

static bool descend(struct search *search, uint32_t depth);

/* Takes the search through the value on top of the stack. True if nothing is left below it. */
static bool visit(struct search *search, uint32_t depth) { /* NOLINT(misc-no-recursion) */
    struct scan *scan = search->scan;
    uint32_t id = lua_istable(search->L, -1) ? find_table(search) : NONE;
    struct scanned_table *table = id == NONE ? NULL : &scan->tables.items[id];
    if (!table || table->depth != depth || table->skipped || table->exhausted) {
        return true;
    }
    if (table->visited_in == search->level || scan->entries > MAX_ENTRIES) {
        return false;
    }
    table->visited_in = search->level;
    uint32_t known_tables = scan->tables.count;
    bool exhausted;
    if (depth == search->level) {
        /* Any table that it alone leads to is new. */
        exhausted = !read_table(search, id, depth) || scan->tables.count == known_tables;
    } else {
        exhausted = descend(search, depth + 1);
    }
    return scan->tables.items[id].exhausted = exhausted;
}

/* Visits the contents of the table on top of the stack. The depth is at most MAX_DEPTH. */
static bool descend(struct search *search, uint32_t depth) { /* NOLINT(misc-no-recursion) */
    lua_State *L = search->L;
    bool exhausted = true;
    for (lua_pushnil(L); lua_next(L, -2); lua_pop(L, 1)) {
        exhausted &= visit(search, depth);
    }
    return exhausted;
}

static void push_loaded(lua_State *L) {
    lua_pushvalue(L, KEY_LOADED);
    lua_rawget(L, LUA_REGISTRYINDEX);
}

/* Calls `use` with _G on top of the stack, and again with package.loaded. */
static void with_tops(struct search *search, void (*use)(struct search *)) {
    lcg_push_globals(search->L);
    push_loaded(search->L);
    for (int top = 0; top < 2; top++, lua_pop(search->L, 1)) {
        search->top = top == 0 ? TOP_LOADED : TOP_GLOBALS;
        if (lua_istable(search->L, -1)) {
            use(search);
        }
    }
}

static void mark_top(struct search *search) {
    add_table(search, 0);
}

static void read_top(struct search *search) {
    read_table(search, NONE, 0);
}

static void descend_top(struct search *search) {
    descend(search, 1);
}

static void descend_registry(struct search *search) {
    lua_State *L = search->L;
    for (lua_pushnil(L); lua_next(L, LUA_REGISTRYINDEX); lua_pop(L, 1)) {
        visit(search, 1);
        if (lua_istable(L, -1) && push_methods(L)) {
            visit(search, 1);
            lua_pop(L, 2);
        }
    }
}

/* Forgets the links from `first` on: those of a level that could not be finished. */
static void drop_links(struct scan *scan, uint32_t first) {
    for (uint32_t id = 0; id < scan->tables.count; id++) {
        uint32_t *link = &scan->tables.items[id].links;
        while (*link != NONE && *link >= first) {
            *link = scan->links.items[*link].next;
        }
    }
    for (uint32_t row = 0; row < scan->functions.count; row++) {
        uint64_t *link = lcg_table_row(&scan->functions, row);
        while (*link > first) {
            *link = (uint32_t)(scan->links.items[*link - 1].next + 1);
        }
    }
}

/* A sum, as the order of the keys may change. */
static uint64_t hash_modules(lua_State *L) {
    uint64_t sum = 0;
    push_loaded(L);
    if (lua_istable(L, -1)) {
        uint32_t count = 0;
        for (lua_pushnil(L); lua_next(L, -2); lua_pop(L, 1)) {
            sum += lcg_hash_word(1, (uintptr_t)lua_topointer(L, -1));
            if (++count > MAX_TABLE_ENTRIES) {
                lua_pop(L, 2);
                break;
            }
        }
    }
    lua_pop(L, 1);
    return sum;
}

bool lcg_scan_is_outdated(const struct scan *scan, lua_State *helper) {
    return !scan->made || scan->failed || hash_modules(helper) != scan->modules;
}

bool lcg_scan_is_cheap(const struct scan *scan) {
    return scan->entries <= CHEAP_ENTRIES;
}

void lcg_scan_make(struct scan *scan, const struct vm *vm, lua_State *helper) {
    uint64_t began = lcg_clock();
    lcg_scan_free(scan);
    *scan = (struct scan){.made = true, .modules = hash_modules(helper)};
    scan->table_index.width = scan->functions.width = 1;

    struct search search = {.scan = scan, .vm = vm, .L = helper};
    with_tops(&search, mark_top);
    with_tops(&search, read_top);
    bool with_registry = registry_ends(helper);
    if (with_registry) {
        read_registry(&search);
    }
    uint32_t known_tables = 0;
    for (search.level = 1; search.level <= MAX_DEPTH && scan->tables.count > known_tables;
         search.level++) {
        uint32_t known_links = scan->links.count;
        known_tables = scan->tables.count;
        with_tops(&search, descend_top);
        if (with_registry) {
            descend_registry(&search);
        }
        if (scan->entries > MAX_ENTRIES) {
            drop_links(scan, known_links);
            break;
        }
    }
    scan->nanoseconds = lcg_clock() - began;
}

void lcg_scan_free(struct scan *scan) {
    for (uint32_t id = 0; id < scan->tables.count; id++) {
        free(scan->tables.items[id].path);
    }
    lcg_strings_free(&scan->keys);
    free(scan->links.items);
    free(scan->tables.items);
    lcg_table_free(&scan->table_index);
    lcg_table_free(&scan->functions);
    *scan = (struct scan){0};
}
