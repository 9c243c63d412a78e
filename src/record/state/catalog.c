/* Recognises a function: by its address if that is in the cache, and else by its fingerprint. */
#include "record/state/catalog.h"

#include <stdlib.h>

#include "base/text.h"
#include "vm/fingerprint.h"

/*
 * Values that share C code are told apart, as Image.getWidth and Canvas.getWidth must be. Beyond
 * this many they are taken for closures that come and go, and become one function.
 */
enum { MAX_VALUES_PER_CODE = 1024 };

enum { CACHE_WINDOW = 8 };

void lcg_catalog_init(struct catalog *catalog, const struct vm *vm, lua_State *helper) {
    catalog->vm = vm;
    catalog->helper = helper;
    catalog->weak_refs = vm->stepping.proved ? lcg_array_part(helper, ANCHOR_WEAK_REFS) : NULL;
    catalog->natives.width = 2;
    catalog->code_index.width = catalog->places.width = 1;
}

void lcg_catalog_free(struct catalog *catalog) {
    for (uint32_t id = 0; id < catalog->routines.count; id++) {
        free(catalog->routines.items[id]);
    }
    for (uint32_t id = 0; id < catalog->codes.count; id++) {
        free(catalog->codes.items[id]->steps.items);
        free(catalog->codes.items[id]);
    }
    free(catalog->routines.items);
    free(catalog->codes.items);
    lcg_chunks_free(&catalog->chunks);
    lcg_strings_free(&catalog->names);
    lcg_table_free(&catalog->natives);
    lcg_table_free(&catalog->code_index);
    lcg_table_free(&catalog->places);
}

const char *lcg_catalog_keep_name(struct catalog *catalog, const char *name) {
    uint32_t id = lcg_intern_text(&catalog->names, name);
    return id == NONE ? NULL : lcg_string(&catalog->names, id);
}

static struct routine *add_routine(struct catalog *catalog, struct routine model) {
    struct routine *routine = malloc(sizeof *routine);
    model.id = catalog->routines.count;
    if (!routine || !ARRAY_PUSH(catalog->routines, routine)) {
        free(routine);
        return NULL;
    }
    *routine = model;
    return routine;
}

static struct routine *add_native(struct catalog *catalog, uintptr_t code, const void *value) {
    uint64_t *held = lcg_table_values(&catalog->natives, lcg_key_of_words(code, (uintptr_t)value));
    if (held && !held[0]) {
        struct builtin builtin = lcg_native_builtin(&catalog->vm->builtins, code);
        struct routine model = {.native = true, .native_code = code, .address = value};
        model.builtin = builtin.name != NULL;
        model.name = builtin.name;
        model.role = builtin.role;
        held[0] = add_routine(catalog, model) ? catalog->routines.count : 0;
    }
    return held && held[0] ? catalog->routines.items[held[0] - 1] : NULL;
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

static struct routine *find_native(const struct catalog *catalog, uintptr_t code,
                                   const void *value) {
    uint32_t row = lcg_table_find(&catalog->natives, lcg_key_of_words(code, (uintptr_t)value));
    uint64_t number = row == NONE ? 0 : *lcg_table_row(&catalog->natives, row);
    return number ? catalog->routines.items[number - 1] : NULL;
}

struct routine *lcg_catalog_native(struct catalog *catalog, lua_State *L) {
    uintptr_t code = lcg_native_code(&catalog->vm->layout, L, -1);
    struct routine *routine = find_native(catalog, code, NULL);
    if (!routine && (routine = add_native(catalog, code, NULL))) {
        routine->retries = !lua_tocfunction(L, -1);
    }
    if (!routine || routine->role != ROLE_FOREIGN) {
        return routine;
    }
    const void *value = lua_topointer(L, -1);
    struct routine *own = find_native(catalog, code, value);
    if (own) {
        return own;
    }
    uint64_t *values = lcg_table_values(&catalog->natives, lcg_key_of_words(code, 0));
    if (!values || values[1] == MAX_VALUES_PER_CODE) {
        return routine;
    }
    values[1]++;
    if ((own = add_native(catalog, code, value))) {
        own->retries = routine->retries;
    }
    return own;
}

static struct routine *routine_for(struct catalog *catalog, const struct routine *model) {
    uint64_t *first =
        lcg_table_values(&catalog->places, KEY(model->chunk, model->line, model->main));
    if (!first) {
        return NULL;
    }
    if (*first) {
        struct definitions found;
        if (!model->main &&
            !lcg_chunk_definitions(&catalog->chunks, model->chunk, model->line, &found)) {
            return NULL;
        }
        /* New code at a known place is an edit of the function that was alone there. */
        if (model->main || (found.count == 1 && !found.cut)) {
            return catalog->routines.items[*first - 1];
        }
    }
    struct routine *routine = add_routine(catalog, *model);
    if (routine && !*first) {
        *first = routine->id + 1;
    }
    return routine;
}

static struct key code_key(const struct routine *model, uint32_t twin) {
    return KEY(model->chunk, twin, (uint32_t)model->rank, (uint32_t)(model->rank >> 32));
}

static struct code *find_code(const struct catalog *catalog, const struct routine *model,
                              uint32_t twin) {
    uint32_t row = lcg_table_find(&catalog->code_index, code_key(model, twin));
    return row == NONE ? NULL : catalog->codes.items[row];
}

static struct code *add_code(struct catalog *catalog, const struct routine *model, uint32_t twin) {
    struct code *code = calloc(1, sizeof *code);
    struct routine twin_model = *model;
    twin_model.rank += twin;
    if (!code || !ARRAY_RESERVE(catalog->codes, catalog->codes.count + 1) ||
        !(code->routine = routine_for(catalog, &twin_model)) ||
        lcg_table_add(&catalog->code_index, code_key(model, twin)) == NONE) {
        free(code);
        return NULL;
    }
    code->vararg = model->vararg;
    catalog->codes.items[catalog->codes.count++] = code;
    return code;
}

/*
 * Known code under a new prototype is a reloaded chunk, unless the source shows identical
 * functions on that line. Those take turns.
 */
static struct code *choose_twin(struct catalog *catalog, struct code *first,
                                const struct routine *model) {
    if (first->prototype == model->address || model->main || !catalog->vm->layout.prototype) {
        return first;
    }
    if (first->twins == 0) {
        struct definitions found;
        if (!lcg_chunk_definitions(&catalog->chunks, model->chunk, model->line, &found)) {
            return NULL;
        }
        first->twins = lcg_count_identical(&found);
    }
    for (uint32_t twin = 1; twin < first->twins; twin++) {
        struct code *code = find_code(catalog, model, twin);
        if (code && code->prototype == model->address) {
            return code;
        }
    }
    first->turn = (first->turn + 1) % first->twins;
    struct code *code = find_code(catalog, model, first->turn);
    return code ? code : add_code(catalog, model, first->turn);
}

static struct code *recognise(struct catalog *catalog, lua_State *L, const void *prototype) {
    lua_Debug info;
    lua_pushvalue(L, -1);
    lua_getinfo(L, ">S", &info);
    struct fingerprint print = lcg_fingerprint(catalog->vm, catalog->helper, L, info.source);
    struct routine model = {
        .main = info.what[0] == 'm',
        .address = prototype,
        .chunk = lcg_chunk_id(&catalog->chunks, info.source),
        .line = (uint32_t)MAX(info.linedefined, 0),
        .parameters = print.parameters,
        .vararg = print.vararg,
        .one_line = info.linedefined == info.lastlinedefined,
        .rank = lcg_hash_word(print.hash, lcg_chunk_hash(info.source)),
    };
    if (model.chunk == NONE || print.failed) {
        return NULL;
    }
    model.role = lcg_starts_with(info.source, HIDDEN_CHUNK) ? ROLE_HIDDEN : ROLE_PLAIN;
    if (info.linedefined < 0) {
        model.builtin = true;
        model.name = lcg_bytecode_builtin(&catalog->vm->builtins, info.source).name;
    }
    struct code *code = find_code(catalog, &model, 0);
    code = code ? choose_twin(catalog, code, &model) : add_code(catalog, &model, 0);
    if (code) {
        code->prototype = code->routine->address = prototype;
    }
    return code;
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

struct code *lcg_catalog_code(struct catalog *catalog, lua_State *L) {
    const void *prototype = lcg_prototype(&catalog->vm->layout, lua_topointer(L, -1));
    uint32_t home = lcg_home_slot((uintptr_t)prototype);
    for (uint32_t step = 0; step < CACHE_WINDOW; step++) {
        uint32_t slot = (home + step) % MAX_WEAK_REFS;
        if (catalog->cache[slot].prototype == prototype &&
            LIKELY(lcg_weak_ref_lives(catalog->helper, slot))) {
            return catalog->cache[slot].code;
        }
    }
    struct code *code = recognise(catalog, L, prototype);
    if (code) {
        uint32_t slot = choose_slot(catalog, home, prototype);
        catalog->cache[slot] = (struct cached_code){prototype, code};
        lua_pushvalue(L, -1);
        lcg_anchor_set(catalog->helper, ANCHOR_WEAK_REFS, slot, L);
    }
    return code;
}

struct routine *lcg_catalog_routine(struct catalog *catalog, lua_State *L, lua_Debug *frame) {
    struct routine *routine = NULL;
    lua_getinfo(L, "f", frame);
    if (lua_iscfunction(L, -1)) {
        routine = lcg_catalog_native(catalog, L);
    } else {
        const struct code *code = lcg_catalog_code(catalog, L);
        routine = code ? code->routine : NULL;
    }
    lua_pop(L, 1);
    return routine;
}

struct routine *lcg_catalog_callee(struct catalog *catalog, lua_State *L, lua_Debug *event) {
    if (catalog->vm->layout.called_function) {
        uintptr_t code = lcg_called_code(&catalog->vm->layout, L, event);
        uint32_t slot = lcg_home_slot(code);
        if ((uintptr_t)catalog->cache[slot].prototype == code &&
            lcg_weak_ref_lives(catalog->helper, slot)) {
            return catalog->cache[slot].code->routine;
        }
        struct routine *routine = find_native(catalog, code, NULL);
        if (routine && routine->builtin) {
            return routine;
        }
    }
    return lcg_catalog_routine(catalog, L, event);
}

bool lcg_catalog_note_call_site(struct catalog *catalog, struct routine *routine, lua_State *L,
                                const lua_Debug *frame) {
    lua_Debug info = *frame;
    /* A C function without a value stands for many, so no one name is true of it. */
    if (routine->name || routine->call_site_name || !routine->address ||
        !lua_getinfo(L, "n", &info) || !info.name || strpbrk(info.name, "?( ")) {
        return true;
    }
    char name[MAX_DEFINED_NAME];
    bool bare_event = lcg_equal(info.namewhat, "metamethod") && !lcg_starts_with(info.name, "__");
    snprintf(name, sizeof name, "%s%s", bare_event ? "__" : "", info.name);
    routine->call_site_name = lcg_catalog_keep_name(catalog, name);
    return routine->call_site_name != NULL;
}
