/*
 * Reads the objects on a Lua state's heap: their blocks of memory, and what they refer to. It uses
 * no Lua API, and so runs no metamethod and allocates nothing. This knows 64-bit LuaJIT and Lua 5.1
 * to 5.5. Nothing here may be used unless lcg_objects_probe has set `reader`.
 */
#ifndef LCG_VM_PRIVATE_OBJECTS_H
#define LCG_VM_PRIVATE_OBJECTS_H

#include "vm/private/stepping.h"

enum object_kind {
    OBJECT_STRING,
    OBJECT_TABLE,
    OBJECT_FUNCTION,
    OBJECT_USERDATA,
    OBJECT_THREAD,
    OBJECT_CDATA,
    OBJECT_PROTOTYPE,
    OBJECT_TRACE,
    OBJECT_KINDS
};

enum block_use {
    BLOCK_OWN,
    BLOCK_SHARED,    /* the cell of an upvalue, which other closures may have too */
    BLOCK_UNCOUNTED, /* the text of a large string, which Lua 5.5 leaves out of its count */
};

enum link_kind {
    LINK_UPVALUE,
    LINK_METATABLE,
    LINK_ENVIRONMENT,
    LINK_USER_VALUE,
    LINK_SLOT,        /* of a thread's stack */
    LINK_CODE,        /* a prototype, or a name in one */
    LINK_CONSTANT,    /* of a prototype */
    LINK_SPECIALISED, /* a value that LuaJIT has compiled into a trace */
};

/* The first member of a visitor's own struct. Either function may be NULL. */
struct object_visitor {
    void (*block)(struct object_visitor *visitor, const void *block, size_t size,
                  enum block_use use);
    /* `name` is that of an upvalue, or NULL. */
    void (*link)(struct object_visitor *visitor, const void *object, enum link_kind kind,
                 const char *name);
};

/* An entry of a table. Each part is NULL where it is no object, such as a number. */
struct table_entry {
    const void *key, *value;
    bool is_native; /* the value is a C function with no upvalues, unlike one from `wrap` */
};

struct text_span {
    const char *bytes; /* followed by a NUL */
    size_t length;
};

struct object_layout;

/* One for each family of VMs. */
struct object_reader {
    enum object_kind (*kind)(const void *object);
    struct text_span (*text)(const void *string);
    /* Of a table or a userdata, or NULL. */
    const void *(*metatable)(const struct object_layout *layout, const void *object);
    /* The name of a Lua function's chunk. NULL for any other function, and for stripped code. */
    const char *(*chunk_name)(const void *function);
    size_t (*hash_size)(const struct object_layout *layout, const void *table);

    /* Start `at` from 0. It passes over entries that hold no object. */
    bool (*next_entry)(const struct object_layout *layout, const void *table, size_t *at,
                       struct table_entry *entry);
    /* The object's blocks, and all its links but a table's entries. L is any thread. */
    void (*visit)(const struct object_layout *layout, lua_State *L, const void *object,
                  struct object_visitor *visitor);
    /* What the state has that is part of no object, and what only the VM itself refers to. */
    void (*visit_state)(const struct object_layout *layout, lua_State *L,
                        struct object_visitor *visitor);

    /* The value on top of the stack, or NULL if it is no object. */
    const void *(*top)(lua_State *L);
    /* Whether that stack has a free slot, so that a push cannot allocate. */
    bool (*has_room)(lua_State *L);
    /* Makes the nil on top of the stack pass for a value of that type, for lua_getmetatable. */
    void (*disguise_top)(lua_State *L, int type);

    /* The slots of the locals that a running Lua function will have as it reaches its end. */
    struct slot_range {
        uint32_t first, count;
    } (*last_locals)(lua_State *L, lua_Debug *frame, const void *prototype);
    /* Links what such slots still hold after that, as far as it has not been collected. */
    void (*visit_old_slots)(lua_State *L, struct slot_range slots, struct object_visitor *visitor);
};

struct object_layout {
    const struct object_reader *reader; /* NULL if the proof failed */
    unsigned table_size;
    struct thread_block thread;
    const void *no_nodes;  /* Lua 5.1 to 5.5: what every table with no hash part points to */
    unsigned string_table; /* in the global state */
    unsigned c_types;      /* LuaJIT: likewise */
};

extern const struct object_reader lcg_lua_objects, lcg_luajit_objects;

/* Needs the bytecode to be known. May raise an error in `scratch`. */
void lcg_objects_probe(struct object_layout *objects, const struct layout *layout,
                       lua_State *scratch, bool luajit);

/* The rest are for the readers. */

static inline void lcg_give_block(struct object_visitor *visitor, const void *block, size_t size,
                                  enum block_use use) {
    if (visitor->block && block && size > 0) {
        visitor->block(visitor, block, size, use);
    }
}

static inline void lcg_give_link(struct object_visitor *visitor, const void *object,
                                 enum link_kind kind, const char *name) {
    if (visitor->link && object) {
        visitor->link(visitor, object, kind, name);
    }
}

/* Lua 5.1 and LuaJIT: in the global state, the list of objects and the colour of new ones. */
enum { GLOBAL_WHITE = 32, GLOBAL_OBJECTS = 40 };

/* Whether an object of that list waits to be swept, so that what it refers to may be gone. */
static inline bool lcg_is_dead(const char *global, const char *object, size_t marks) {
    enum { WHITES = 3 };
    return object[marks] & (global[GLOBAL_WHITE] ^ WHITES) & WHITES;
}

#endif
