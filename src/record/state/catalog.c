/* Recognises a function: by its address if that is in the cache, and else by its fingerprint. */
#include "record/state/catalog.h"

#include <stdlib.h>

#include "base/text.h"
#include "vm/compiler.h"
#include "vm/fingerprint.h"

/*
 * Values that share C code are told apart, as Image.getWidth and Canvas.getWidth must be. Beyond
 * this many they are taken for closures that come and go, and become one function.
 */
enum { MAX_VALUES_PER_CODE = 1024 };

enum { CACHE_WINDOW = 8, FIRST_SWEEP = 512 };

void lcg_catalog_init(struct catalog *catalog, const struct vm *vm, lua_State *helper) {
    catalog->vm = vm;
    catalog->helper = helper;
    if (vm->stepping.proved) {
        catalog->weak_refs = lcg_array_tags(&vm->stepping, helper, ANCHOR_WEAK_REFS);
    }
    catalog->native_index.width = 2;
    catalog->lua_index.width = 1;
    catalog->next_sweep = FIRST_SWEEP;
    lcg_chunks_init(&catalog->chunks, vm);
}

static void free_routine(struct routine *routine) {
    for (int level = 0; level < MAX_LEVELS; level++) {
        free(routine->codes[level].steps.items);
    }
    if (routine->chunk) {
        routine->chunk->routines--;
    }
    free(routine->defined_name);
    free(routine->own_name);
    free(routine->symbol);
    free(routine);
}

void lcg_catalog_free(struct catalog *catalog) {
    for (uint32_t at = 0; at < catalog->natives.count; at++) {
        free_routine(catalog->natives.items[at]);
    }
    for (uint32_t at = 0; at < catalog->lua.count; at++) {
        free_routine(catalog->lua.items[at]);
    }
    free(catalog->natives.items);
    free(catalog->lua.items);
    lcg_chunks_free(&catalog->chunks);
    lcg_table_free(&catalog->native_index);
    lcg_table_free(&catalog->lua_index);
}

static struct routine *new_routine(struct catalog *catalog, struct routine model) {
    struct routine *routine = malloc(sizeof *routine);
    if (routine) {
        *routine = model;
        routine->id = catalog->next_id++;
        routine->met_in = catalog->scans;
    }
    return routine;
}

static struct routine *add_native(struct catalog *catalog, uintptr_t code, const void *value) {
    uint64_t *held =
        lcg_table_values(&catalog->native_index, lcg_key_of_words(code, (uintptr_t)value));
    if (held && !held[0]) {
        struct builtin builtin = lcg_native_builtin(&catalog->vm->builtins, code);
        struct routine model = {.native = true, .native_code = code, .address = value};
        model.builtin = builtin.name != NULL;
        model.name = builtin.name;
        model.role = builtin.role;
        model.is_cheap = builtin.is_cheap;
        struct routine *routine = new_routine(catalog, model);
        if (!routine || !ARRAY_PUSH(catalog->natives, routine)) {
            free(routine);
            return NULL;
        }
        held[0] = catalog->natives.count;
    }
    return held ? catalog->natives.items[held[0] - 1] : NULL;
}

bool lcg_catalog_hide(struct catalog *catalog, lua_CFunction function) {
    struct routine *routine = add_native(catalog, (uintptr_t)function, NULL);
    if (routine) {
        routine->role = ROLE_HIDDEN;
    }
    return routine != NULL;
}

struct routine *lcg_catalog_stand_in(struct catalog *catalog, const char *name) {
    struct routine *routine = add_native(catalog, (uintptr_t)name, NULL);
    if (routine) {
        routine->role = ROLE_PLAIN;
        routine->name = name;
    }
    return routine;
}

struct routine *lcg_catalog_symbol(struct catalog *catalog, const char *name) {
    struct routine *routine =
        add_native(catalog, (uintptr_t)lcg_hash_bytes(0, name, strlen(name)), catalog);
    if (routine && !routine->symbol) {
        routine->role = ROLE_PLAIN;
        routine->name = routine->symbol = lcg_copy_text(name);
    }
    return routine && routine->symbol ? routine : NULL;
}

static struct routine *find_native(const struct catalog *catalog, uintptr_t code,
                                   const void *value) {
    uint32_t row = lcg_table_find(&catalog->native_index, lcg_key_of_words(code, (uintptr_t)value));
    uint64_t number = row == NONE ? 0 : *lcg_table_row(&catalog->native_index, row);
    return number ? catalog->natives.items[number - 1] : NULL;
}

struct routine *lcg_catalog_native(struct catalog *catalog, uintptr_t code, const void *value) {
    struct routine *routine = find_native(catalog, code, NULL);
    routine = routine ? routine : add_native(catalog, code, NULL);
    if (!routine || routine->role != ROLE_FOREIGN) {
        return routine;
    }
    struct routine *own = find_native(catalog, code, value);
    if (own) {
        return own;
    }
    uint64_t *values = lcg_table_values(&catalog->native_index, lcg_key_of_words(code, 0));
    if (!values || values[1] == MAX_VALUES_PER_CODE) {
        return routine;
    }
    values[1]++;
    return add_native(catalog, code, value);
}

/* For the function on top of the stack, as is lua_routine. */
static struct routine *native_routine(struct catalog *catalog, lua_State *L) {
    struct routine *routine = lcg_catalog_native(
        catalog, lcg_native_code(&catalog->vm->layout, L, -1), lua_topointer(L, -1));
    if (routine) {
        routine->retries = !lua_tocfunction(L, -1);
    }
    return routine;
}

/* Twins have ranks that follow each other. */
static struct key key_of(const struct chunk *chunk, uint64_t rank) {
    return lcg_key_of_words((uintptr_t)chunk, rank);
}

static struct routine *find_lua(const struct catalog *catalog, const struct chunk *chunk,
                                uint64_t rank) {
    uint32_t row = lcg_table_find(&catalog->lua_index, key_of(chunk, rank));
    return row == NONE ? NULL : catalog->lua.items[row];
}

static struct routine *find_or_add_lua(struct catalog *catalog, struct routine model,
                                       uint32_t twin) {
    model.rank += twin;
    model.address = NULL; /* until it is whole */
    struct routine *routine = find_lua(catalog, model.chunk, model.rank);
    if (!routine && ARRAY_RESERVE(catalog->lua, catalog->lua.count + 1) &&
        lcg_table_make_room(&catalog->lua_index) && (routine = new_routine(catalog, model))) {
        lcg_table_add(&catalog->lua_index, key_of(model.chunk, model.rank));
        catalog->lua.items[catalog->lua.count++] = routine;
        model.chunk->routines++;
    }
    return routine;
}

/* The one among a routine and its twins that has the model's prototype already, or NULL. */
static struct routine *find_twin(const struct catalog *catalog, const struct routine *model,
                                 uint64_t rank) {
    struct routine *first = find_lua(catalog, model->chunk, rank);
    for (uint32_t twin = 0; first && twin < first->twins; twin++) {
        struct routine *routine = find_lua(catalog, model->chunk, rank + twin);
        if (routine && routine->address == model->address) {
            first->turn =
                twin; /* A reloaded twin may have come to the address of a collected one. */
            return routine;
        }
    }
    return NULL;
}

static struct routine *find_prototype(const struct catalog *catalog, const struct routine *model) {
    const struct routine *first = find_lua(catalog, model->chunk, model->rank);
    struct routine *renamed =
        first && first->renamed_rank ? find_twin(catalog, model, first->renamed_rank) : NULL;
    return renamed ? renamed : find_twin(catalog, model, model->rank);
}

/* Bytecode does not hold a function's own name, so a reload that only renames it needs the source.
 */
static uint64_t rank_under_name(struct catalog *catalog, const struct routine *model,
                                const char *name) {
    struct routine *first = find_lua(catalog, model->chunk, model->rank);
    if (!first || !name || !first->defined_name || lcg_equal(name, first->defined_name)) {
        return model->rank;
    }
    return first->renamed_rank = lcg_hash_bytes(model->rank, name, strlen(name));
}

/*
 * Known code under a new prototype is a reloaded chunk, unless the source shows identical functions
 * on that line. Those take turns.
 */
static struct routine *choose_twin(struct catalog *catalog, struct routine model) {
    struct routine *first = find_lua(catalog, model.chunk, model.rank);
    struct routine *known = find_twin(catalog, &model, model.rank);
    if (known || !first || !catalog->vm->layout.prototype) {
        return known ? known : find_or_add_lua(catalog, model, 0);
    }
    first->turn = (first->turn + 1) % first->twins;
    return find_or_add_lua(catalog, model, first->turn);
}

/* What was read of the same code earlier is worth more than a file that no longer has it. */
static bool take_placement(struct routine *routine, struct placement placement) {
    const char *name = placement.defined.name;
    if (placement.source == SOURCE_OUTDATED && routine->source) {
        return true;
    }
    if (name ? !routine->defined_name || !lcg_equal(name, routine->defined_name)
             : routine->defined_name != NULL) {
        char *copy = name ? lcg_copy_text(name) : NULL;
        if (name && !copy) {
            return false;
        }
        free(routine->defined_name);
        routine->defined_name = copy;
        routine->named_in = NONE;
    }
    routine->source = placement.source;
    routine->text = placement.defined.text;
    routine->is_alone_at_top = placement.defined.is_alone_at_top;
    return true;
}

static struct routine *recognise(struct catalog *catalog, lua_State *L, const void *prototype) {
    lua_Debug info;
    lua_pushvalue(L, -1);
    lua_getinfo(L, ">S", &info);
    struct fingerprint print = lcg_fingerprint(catalog->vm, catalog->helper, L, info.source);
    struct routine model = {
        .main = info.what[0] == 'm',
        .vararg = print.vararg,
        .role = lcg_starts_with(info.source, HIDDEN_CHUNK) ? ROLE_HIDDEN : ROLE_PLAIN,
        .address = prototype,
        .line = (uint32_t)MAX(info.linedefined, 0),
        .chunk = lcg_chunks_recall(&catalog->chunks, info.source),
        .rank = print.hash,
        .parameters = print.parameters,
    };
    /* Closures come and go, so this is the usual case. A main chunk has just been loaded. */
    struct routine *routine = model.main || print.failed ? NULL : find_prototype(catalog, &model);
    if (routine || print.failed) {
        return routine;
    }
    struct placement placement = lcg_chunks_place(
        &catalog->chunks,
        &(struct sighting){info.source,
                           model.main,
                           {model.line, (uint32_t)MAX(info.lastlinedefined, 0), print.parameters},
                           print.outline});
    if (info.linedefined < 0) {
        model.builtin = true;
        model.name = lcg_bytecode_builtin(&catalog->vm->builtins, info.source).name;
    }
    model.chunk = placement.chunk;
    model.chunk_hash = lcg_chunk_hash(info.source);
    model.rank = rank_under_name(catalog, &model, placement.defined.name);
    model.twins = placement.defined.twins;
    if (!model.chunk || !(routine = choose_twin(catalog, model)) ||
        !take_placement(routine, placement)) {
        return NULL;
    }
    /* A reloaded chunk's closure takes the place of the old one. */
    if (routine->address != prototype && (routine->only_closure || !routine->address)) {
        bool goes_by_key = !routine->defined_name || lcg_ends_with(routine->defined_name, "]");
        routine->only_closure = goes_by_key ? lua_topointer(L, -1) : NULL;
    }
    routine->address = prototype;
    return routine;
}

/* The slot in which to remember a prototype: its own, a free one, or failing that any. */
static uint32_t choose_slot(const struct catalog *catalog, uint32_t home, const void *prototype) {
    uint32_t chosen = NONE;
    for (uint32_t step = 0; step < CACHE_WINDOW; step++) {
        uint32_t slot = (home + step) % MAX_WEAK_REFS;
        if (catalog->cache[slot].prototype == prototype) {
            return slot;
        }
        if (chosen == NONE && !lcg_weak_ref_lives(catalog->helper, slot)) {
            chosen = slot;
        }
    }
    return chosen == NONE ? home : chosen;
}

/* Empties a slot whose closure has been collected. */
static void drop_if_collected(struct catalog *catalog, uint32_t slot) {
    struct cached_routine *cached = &catalog->cache[slot];
    if (cached->routine && !lcg_weak_ref_lives(catalog->helper, slot)) {
        cached->routine->is_collected |= cached->routine->address == cached->prototype;
        *cached = (struct cached_routine){0};
    }
}

static struct routine *flush_once(const struct catalog *catalog, struct cached_routine *cached,
                                  lua_State *L) {
    if (UNLIKELY(cached->flushed_in != catalog->flush_round) &&
        (!catalog->flush_round || lcg_jit_flush_function(catalog->vm, L))) {
        cached->flushed_in = catalog->flush_round;
    }
    return cached->routine;
}

static struct routine *lua_routine(struct catalog *catalog, lua_State *L) {
    const void *prototype = lcg_prototype(&catalog->vm->layout, lua_topointer(L, -1));
    uint32_t home = lcg_home_slot((uintptr_t)prototype);
    for (uint32_t step = 0; step < CACHE_WINDOW; step++) {
        uint32_t slot = (home + step) % MAX_WEAK_REFS;
        if (catalog->cache[slot].prototype == prototype &&
            LIKELY(lcg_weak_ref_lives(catalog->helper, slot))) {
            return flush_once(catalog, &catalog->cache[slot], L);
        }
    }
    struct routine *routine = recognise(catalog, L, prototype);
    if (routine) {
        uint32_t slot = choose_slot(catalog, home, prototype);
        drop_if_collected(catalog, slot);
        routine->is_collected = false;
        catalog->cache[slot] = (struct cached_routine){prototype, routine, 0};
        flush_once(catalog, &catalog->cache[slot], L);
        lua_pushvalue(L, -1);
        lcg_anchor_set(catalog->helper, ANCHOR_WEAK_REFS, slot, L);
    }
    return routine;
}

struct routine *lcg_catalog_function(struct catalog *catalog, lua_State *L) {
    if (lua_iscfunction(L, -1)) {
        return native_routine(catalog, L);
    }
    struct routine *routine = lua_routine(catalog, L);
    if (routine) {
        lcg_note_closure(routine, lua_topointer(L, -1));
    }
    return routine;
}

struct routine *lcg_catalog_routine(struct catalog *catalog, lua_State *L, lua_Debug *frame) {
    lua_getinfo(L, "f", frame);
    struct routine *routine = lcg_catalog_function(catalog, L);
    lua_pop(L, 1);
    return routine;
}

struct routine *lcg_catalog_callee(struct catalog *catalog, lua_State *L, lua_Debug *event) {
    if (catalog->vm->layout.called_function) {
        uintptr_t code = lcg_called_code(&catalog->vm->layout, L, event);
        uint32_t slot = lcg_home_slot(code);
        if ((uintptr_t)catalog->cache[slot].prototype == code &&
            lcg_weak_ref_lives(catalog->helper, slot) &&
            !catalog->cache[slot].routine->only_closure) {
            return catalog->cache[slot].routine;
        }
        struct routine *routine = find_native(catalog, code, NULL);
        if (routine && routine->builtin) {
            return routine;
        }
    }
    return lcg_catalog_routine(catalog, L, event);
}

void lcg_catalog_note_collected(struct catalog *catalog) {
    for (uint32_t slot = 0; slot < MAX_WEAK_REFS; slot++) {
        drop_if_collected(catalog, slot);
    }
}

/* For the time of a sweep, the cache holds its routines. */
static void count_cached(struct catalog *catalog, uint32_t change) {
    for (uint32_t slot = 0; slot < MAX_WEAK_REFS; slot++) {
        if (catalog->cache[slot].routine) {
            catalog->cache[slot].routine->holders += change;
        }
    }
}

void lcg_catalog_sweep(struct catalog *catalog) {
    uint32_t count = catalog->lua.count;
    if (count < catalog->next_sweep) {
        return;
    }
    lcg_catalog_note_collected(catalog);
    count_cached(catalog, 1);
    lcg_table_clear(&catalog->lua_index);
    catalog->lua.count = 0;
    for (uint32_t at = 0; at < count; at++) {
        struct routine *routine = catalog->lua.items[at];
        if (routine->holders == 0) {
            free_routine(routine);
        } else {
            lcg_table_add(&catalog->lua_index, key_of(routine->chunk, routine->rank));
            catalog->lua.items[catalog->lua.count++] = routine;
        }
    }
    count_cached(catalog, (uint32_t)-1);
    lcg_chunks_sweep(&catalog->chunks);
    catalog->next_sweep = 2 * catalog->lua.count + FIRST_SWEEP;
}
