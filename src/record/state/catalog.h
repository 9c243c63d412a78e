/*
 * Which function is which, for the whole life of a Lua state. A Lua function is its code and its
 * place in the source, whatever closure or copy of the chunk runs it. Nothing is kept alive.
 */
#ifndef LCG_RECORD_STATE_CATALOG_H
#define LCG_RECORD_STATE_CATALOG_H

#include "record/state/chunks.h"
#include "vm/anchors.h"

/* A function as a recorder knows it. */
struct routine {
    uint32_t id;
    bool native, builtin, main;
    bool retries; /* a fast function of LuaJIT, which may announce one call twice */
    enum role role;
    uintptr_t native_code;
    const void *address;  /* a C function's value, or a Lua function's latest prototype */
    uint32_t chunk, line; /* these and the next three are for Lua functions */
    uint32_t parameters;
    bool one_line, vararg;
    uint64_t rank;    /* orders namesakes in the same way in every run */
    const char *name; /* NULL until it is settled */
    const char *call_site_name;
};

/* One compiled form of a routine. An edited and reloaded function has several. */
struct code {
    struct routine *routine;
    const void *prototype; /* the latest; it may be gone */
    uint32_t twins;        /* identical functions on its line, or 0 until that matters */
    uint32_t turn;         /* the twin that was last given a prototype */
    bool vararg;
    ARRAY(struct step) steps; /* what the tracer has learnt; see trace/steps.h */
    struct node *node;        /* that their counts are for, or NULL */
};

struct cached_code {
    const void *prototype;
    struct code *code;
};

struct catalog {
    const struct vm *vm;
    lua_State *helper;
    const uint8_t *weak_refs; /* the array of ANCHOR_WEAK_REFS, if the VM can be stepped */
    struct chunks chunks;
    struct strings names;
    ARRAY(struct routine *) routines;
    ARRAY(struct code *) codes;
    struct table natives;    /* code, value: routine id + 1, values seen for that code */
    struct table code_index; /* chunk, twin, fingerprint; its row n belongs to code n */
    struct table places;     /* chunk, line, main: the first routine there, id + 1 */
    struct cached_code
        cache[MAX_WEAK_REFS]; /* each holds while the weak reference in its slot lives */
};

/* The catalog must be all zeroes. */
void lcg_catalog_init(struct catalog *catalog, const struct vm *vm, lua_State *helper);
void lcg_catalog_free(struct catalog *catalog);

/* Keeps a C function out of every profile. False when memory runs out. */
bool lcg_catalog_hide(struct catalog *catalog, lua_CFunction function);

/* A C function that is no more than a name, which must be a constant. NULL when memory runs out. */
struct routine *lcg_catalog_stand_in(struct catalog *catalog, const char *name);

/* These look at the function on top of the stack. NULL when memory runs out. */
struct routine *lcg_catalog_native(struct catalog *catalog, lua_State *L);
struct code *lcg_catalog_code(struct catalog *catalog, lua_State *L);

ALWAYS_INLINE uint32_t lcg_home_slot(uintptr_t prototype) {
    return (uint32_t)lcg_hash_word(0, prototype) % MAX_WEAK_REFS;
}

/* Only for a VM that can be stepped. NULL unless the code is at hand. */
ALWAYS_INLINE struct code *lcg_catalog_code_quickly(const struct catalog *catalog,
                                                    const void *prototype) {
    uint32_t slot = lcg_home_slot((uintptr_t)prototype);
    return catalog->cache[slot].prototype == prototype &&
                   lcg_holds_lua_function(catalog->weak_refs, slot)
               ? catalog->cache[slot].code
               : NULL;
}

/* The function that a frame runs. NULL when memory runs out. */
struct routine *lcg_catalog_routine(struct catalog *catalog, lua_State *L, lua_Debug *frame);

/* The same for a call event, where it can often be told sooner. */
struct routine *lcg_catalog_callee(struct catalog *catalog, lua_State *L, lua_Debug *event);

/* Remembers what the frame's caller calls it, in case no better name turns up.
 * False when memory runs out. */
bool lcg_catalog_note_call_site(struct catalog *catalog, struct routine *routine, lua_State *L,
                                const lua_Debug *frame);

/* A copy that lasts as long as the catalog. NULL when memory runs out. */
const char *lcg_catalog_keep_name(struct catalog *catalog, const char *name);

#endif
