/*
 * A Lua state's heap as a graph: its roots, and which references hold. Between lcg_heap_open and
 * the last use, the state must run nothing and allocate nothing.
 */
#ifndef LCG_VM_HEAP_H
#define LCG_VM_HEAP_H

#include "base/address_set.h"
#include "vm/vm.h"

/* What a metatable says of the objects that have it. */
struct traits {
    const void *metatable;
    const void *class_table; /* its __index if that is a table, and else itself */
    const void *class_name;  /* the string in __name, or NULL */
    bool has_weak_keys, has_weak_values;
};

struct heap {
    const struct vm *vm;
    const struct object_layout *layout;
    const struct object_reader *reader;
    lua_State *running, *main_thread;

    /* The other roots. Any but the registry may be NULL. */
    const void *globals, *modules, *registry;
    const void *type_metatables[LUA_TTHREAD + 1];
    struct slot_range old_slots; /* of the main thread; the user may set them */

    struct traits traits[256]; /* of the metatables last met */
};

/* It pushes two values on `worker` for a moment, which may be L. */
void lcg_heap_open(struct heap *heap, const struct vm *vm, const struct object_layout *layout,
                   lua_State *L, lua_State *worker);

/* For a table or a userdata. All zeroes if it has no metatable. */
struct traits lcg_heap_traits(struct heap *heap, const void *object);

/* How a table holds an entry. A weak reference holds nothing, but a string is never weakly held. */
struct grip {
    bool holds_key, holds_value;
    bool needs_key; /* the value is held only while something else holds the key */
};

static inline struct grip lcg_heap_grip(const struct heap *heap, const struct traits *traits,
                                        const struct table_entry *entry) {
    bool is_key_weak =
        traits->has_weak_keys && entry->key && heap->reader->kind(entry->key) != OBJECT_STRING;
    bool is_value_weak = traits->has_weak_values && entry->value &&
                         heap->reader->kind(entry->value) != OBJECT_STRING;
    return (struct grip){entry->key && !is_key_weak, entry->value && !is_value_weak,
                         is_key_weak && VM_API > 501};
}

/*
 * Adds every object that the roots hold to `reached`. `visitor` gets their blocks and links, and
 * `meet`, which may be NULL, each of them once. False when memory runs out.
 */
bool lcg_heap_reach(struct heap *heap, struct address_set *reached, struct object_visitor *visitor,
                    void (*meet)(struct object_visitor *visitor, const void *object));

/* Gives the address of the buffer in which older VMs join strings, with no true size. */
void lcg_heap_visit_buffers(const struct heap *heap, struct object_visitor *visitor);

/* Gives a thread's locals that have names, as links of LINK_SLOT. */
void lcg_heap_visit_locals(const struct heap *heap, const void *thread,
                           struct object_visitor *visitor);

#endif
