/*
 * Which function is which, for the whole life of a Lua state. A Lua function is its code and its
 * place in the source, whatever closure or copy of the chunk runs it, and never its name. So an
 * edited function is another one. Nothing is kept alive.
 */
#ifndef LCG_RECORD_STATE_CATALOG_H
#define LCG_RECORD_STATE_CATALOG_H

#include "model/profile.h"
#include "record/state/chunks.h"
#include "vm/anchors.h"

/* What the tracer has learnt of a Lua function, for its node at one level; see trace/steps.h. */
struct code {
    ARRAY(struct step) steps;
};

/* A function as a recorder knows it. */
struct routine {
    uint32_t id;
    bool native, builtin, main, vararg;
    bool retries;  /* a fast function of LuaJIT, which may announce one call twice */
    bool is_cheap; /* as in struct builtin */
    enum role role;
    uintptr_t native_code;
    const void *address; /* a C function's value, or a Lua function's latest prototype */
    uint32_t line;
    uint32_t holders; /* nodes and others that keep it from being swept */

    const char *name;  /* NULL until it is settled */
    char *own_name;    /* the same, unless that is a constant */
    char *symbol;      /* the name of a function that is called through the FFI */
    uint32_t met_in;   /* how many scans had been made when it was first met */
    uint32_t named_in; /* and when it was named */

    /* The rest are for Lua functions. */
    struct chunk *chunk;
    uint64_t chunk_hash; /* by lcg_chunk_hash */
    uint64_t rank;       /* its fingerprint, which orders namesakes in the same way in every run */
    uint64_t renamed_rank; /* of the same code as it was last loaded under another name, or 0 */
    /* If only a key can name it: the closure that has run, or NULL if several have. */
    const void *only_closure;
    uint32_t parameters;
    uint32_t twins, turn; /* identical functions on its line; the one that last got a prototype */
    bool is_collected;    /* its last known closure is, so `address` may be another's by now */
    bool is_alone_at_top; /* these and the digests are as in struct defined */
    char *defined_name;
    uint32_t text;
    uint64_t source;
    struct code codes[MAX_LEVELS];
};

struct cached_routine {
    const void *prototype;
    struct routine *routine;
    uint32_t flushed_in; /* the last `flush_round` in which it was met */
};

struct catalog {
    const struct vm *vm;
    lua_State *helper;
    struct array_tags weak_refs; /* those of ANCHOR_WEAK_REFS, if the VM can be stepped */
    struct chunks chunks;
    uint32_t next_id, scans;
    uint32_t flush_round; /* while not 0, each prototype that is met loses its compiled code */
    uint32_t next_sweep;  /* when there are so many Lua routines */
    ARRAY(struct routine *) natives, lua;
    struct table native_index; /* code, value: index in `natives` + 1, values seen for that code */
    struct table lua_index;    /* chunk, rank; its row n belongs to Lua routine n */

    /* Each holds while the weak reference in its slot lives. */
    struct cached_routine cache[MAX_WEAK_REFS];
};

/* The catalog must be all zeroes. */
void lcg_catalog_init(struct catalog *catalog, const struct vm *vm, lua_State *helper);
void lcg_catalog_free(struct catalog *catalog);

/* Keeps a C function out of every profile. False when memory runs out. */
bool lcg_catalog_hide(struct catalog *catalog, lua_CFunction function);

/* A C function that is no more than a name, which must be a constant. NULL when memory runs out. */
struct routine *lcg_catalog_stand_in(struct catalog *catalog, const char *name);

static inline bool lcg_is_stand_in(const struct routine *routine) {
    return routine->native && routine->native_code == (uintptr_t)routine->name;
}

/* The same for a function that is called through the FFI. The name is copied. */
struct routine *lcg_catalog_symbol(struct catalog *catalog, const char *name);

/* A C function that is known only by these two numbers. NULL when memory runs out. */
struct routine *lcg_catalog_native(struct catalog *catalog, uintptr_t code, const void *value);

/*
 * Frees what is known of Lua functions that have been collected and have no holder. It does so
 * only as often as their number has doubled. No tracer may be counting.
 */
void lcg_catalog_sweep(struct catalog *catalog);

/* Brings every routine's `is_collected` up to date. */
void lcg_catalog_note_collected(struct catalog *catalog);

ALWAYS_INLINE uint32_t lcg_home_slot(uintptr_t prototype) {
    return (uint32_t)lcg_hash_word(0, prototype) % MAX_WEAK_REFS;
}

/* A name that one closure is stored under is not true of the calls of another. */
ALWAYS_INLINE void lcg_note_closure(struct routine *routine, const void *closure) {
    if (UNLIKELY(routine->only_closure) && routine->only_closure != closure) {
        routine->only_closure = NULL;
        routine->named_in = NONE;
    }
}

/* Only for a VM that can be stepped. NULL unless the routine is at hand. */
ALWAYS_INLINE struct routine *lcg_catalog_lua_quickly(const struct catalog *catalog,
                                                      const void *prototype) {
    uint32_t slot = lcg_home_slot((uintptr_t)prototype);
    return catalog->cache[slot].prototype == prototype &&
                   (VM_API != 501 || catalog->cache[slot].flushed_in == catalog->flush_round) &&
                   lcg_holds_lua_function(&catalog->weak_refs, slot)
               ? catalog->cache[slot].routine
               : NULL;
}

/* The function on top of the stack, and the one that a frame runs. NULL when memory runs out. */
struct routine *lcg_catalog_function(struct catalog *catalog, lua_State *L);
struct routine *lcg_catalog_routine(struct catalog *catalog, lua_State *L, lua_Debug *frame);

/* The same for a call event, where it can often be told sooner. */
struct routine *lcg_catalog_callee(struct catalog *catalog, lua_State *L, lua_Debug *event);

#endif
