/* Finds the roots, and marks what they hold as the collector would, with a list for a stack. */
#include "vm/heap.h"

#include <stdlib.h>

#include "base/text.h"

static const void *pop_object(const struct heap *heap, lua_State *L) {
    const void *object = heap->reader->top(L);
    lua_pop(L, 1);
    return object;
}

static bool is_kind(const struct heap *heap, const void *object, enum object_kind kind) {
    return object && heap->reader->kind(object) == kind;
}

/* The object that a table has under a string key, or NULL. It takes the table's size in time. */
static const void *field_of(const struct heap *heap, const void *table, const char *key) {
    struct table_entry entry;
    for (size_t at = 0; heap->reader->next_entry(heap->layout, table, &at, &entry);) {
        if (is_kind(heap, entry.key, OBJECT_STRING) &&
            lcg_equal(heap->reader->text(entry.key).bytes, key)) {
            return entry.value;
        }
    }
    return NULL;
}

void lcg_heap_open(struct heap *heap, const struct vm *vm, const struct object_layout *layout,
                   lua_State *L, lua_State *worker) {
    *heap =
        (struct heap){vm, layout, layout->reader, L, .main_thread = lcg_vm_main_thread(vm, worker)};
    lua_pushvalue(worker, LUA_REGISTRYINDEX);
    heap->registry = pop_object(heap, worker);
    lcg_push_globals(worker);
    heap->globals = pop_object(heap, worker);
    heap->modules = field_of(heap, heap->registry, "_LOADED");
    for (int type = LUA_TNIL; type <= LUA_TTHREAD; type++) {
        if (type != LUA_TTABLE && type != LUA_TUSERDATA) {
            lua_pushnil(worker);
            heap->reader->disguise_top(worker, type);
            heap->type_metatables[type] =
                lua_getmetatable(worker, -1) ? pop_object(heap, worker) : NULL;
            heap->reader->disguise_top(worker, LUA_TNIL);
            lua_pop(worker, 1);
        }
    }
}

static struct traits read_traits(const struct heap *heap, const void *metatable) {
    const void *mode = field_of(heap, metatable, "__mode");
    const void *index = field_of(heap, metatable, "__index");
    const void *name = field_of(heap, metatable, "__name");
    const char *letters = is_kind(heap, mode, OBJECT_STRING) ? heap->reader->text(mode).bytes : "";
    return (struct traits){metatable, is_kind(heap, index, OBJECT_TABLE) ? index : metatable,
                           is_kind(heap, name, OBJECT_STRING) ? name : NULL,
                           strchr(letters, 'k') != NULL, strchr(letters, 'v') != NULL};
}

struct traits lcg_heap_traits(struct heap *heap, const void *object) {
    const void *metatable = heap->reader->metatable(heap->layout, object);
    if (!metatable) {
        return (struct traits){0};
    }
    struct traits *known =
        &heap->traits[lcg_hash_word(0, (uintptr_t)metatable) % COUNT_OF(heap->traits)];
    if (known->metatable != metatable) {
        *known = read_traits(heap, metatable);
    }
    return *known;
}

struct marking {
    struct object_visitor visitor;
    struct heap *heap;
    struct address_set *reached;
    struct object_visitor *user;
    ARRAY(const void *) waiting;
    bool failed;

    /* The values that wait for their keys: by key the first one's index plus 1, in a list. */
    struct table by_key;
    ARRAY(struct dependant {
        const void *value;
        uint32_t next;
    })
    dependants;
};

static void mark(struct marking *marking, const void *object) {
    if (object && lcg_add_address(marking->reached, object, &marking->failed) &&
        !ARRAY_PUSH(marking->waiting, object)) {
        marking->failed = true;
    }
}

static void pass_block(struct object_visitor *visitor, const void *block, size_t size,
                       enum block_use use) {
    lcg_give_block(((struct marking *)visitor)->user, block, size, use);
}

static void mark_link(struct object_visitor *visitor, const void *object, enum link_kind kind,
                      const char *name) {
    lcg_give_link(((struct marking *)visitor)->user, object, kind, name);
    mark((struct marking *)visitor, object);
}

static void wait_for_key(struct marking *marking, struct table_entry entry) {
    uint64_t *first = lcg_table_values(&marking->by_key, lcg_key_of_pointer(entry.key));
    if (first &&
        ARRAY_PUSH(marking->dependants, (struct dependant){entry.value, (uint32_t)*first})) {
        *first = marking->dependants.count;
    } else {
        marking->failed = true;
    }
}

static void mark_dependants(struct marking *marking, const void *key) {
    uint32_t row = lcg_table_find(&marking->by_key, lcg_key_of_pointer(key));
    for (uint32_t next = row == NONE ? 0 : (uint32_t)*lcg_table_row(&marking->by_key, row); next;
         next = marking->dependants.items[next - 1].next) {
        mark(marking, marking->dependants.items[next - 1].value);
    }
}

static void mark_entries(struct marking *marking, const void *table) {
    struct heap *heap = marking->heap;
    struct traits traits = lcg_heap_traits(heap, table);
    struct table_entry entry;
    for (size_t at = 0; heap->reader->next_entry(heap->layout, table, &at, &entry);) {
        struct grip grip = lcg_heap_grip(heap, &traits, &entry);
        mark(marking, grip.holds_key ? entry.key : NULL);
        if (grip.holds_value && grip.needs_key && !lcg_has_address(marking->reached, entry.key)) {
            wait_for_key(marking, entry);
        } else if (grip.holds_value) {
            mark(marking, entry.value);
        }
    }
}

bool lcg_heap_reach(struct heap *heap, struct address_set *reached, struct object_visitor *visitor,
                    void (*meet)(struct object_visitor *visitor, const void *object)) {
    struct marking marking = {
        {visitor->block ? pass_block : NULL, mark_link}, heap, reached, visitor, .by_key.width = 1};
    mark(&marking, heap->registry);
    mark(&marking, heap->main_thread);
    mark(&marking, heap->running);
    for (size_t type = 0; type < COUNT_OF(heap->type_metatables); type++) {
        mark(&marking, heap->type_metatables[type]);
    }
    heap->reader->visit_state(heap->layout, heap->running, &marking.visitor);
    if (heap->old_slots.count > 0) {
        heap->reader->visit_old_slots(heap->main_thread, heap->old_slots, &marking.visitor);
    }
    while (marking.waiting.count > 0 && !marking.failed) {
        const void *object = marking.waiting.items[--marking.waiting.count];
        if (meet) {
            meet(visitor, object);
        }
        heap->reader->visit(heap->layout, heap->running, object, &marking.visitor);
        if (heap->reader->kind(object) == OBJECT_TABLE) {
            mark_entries(&marking, object);
        }
        mark_dependants(&marking, object);
    }
    free(marking.waiting.items);
    free(marking.dependants.items);
    lcg_table_free(&marking.by_key);
    return !marking.failed;
}

void lcg_heap_visit_buffers(const struct heap *heap, struct object_visitor *visitor) {
    enum { LUAJIT_BUFFER = 32, L51_BUFFER = 88, L52_BUFFER = 168 };
    if (VM_API > 502) {
        return;
    }
    const char *global = lcg_global_of(&heap->vm->layout, heap->running);
    size_t offset = heap->vm->luajit ? heap->vm->layout.vm_state + LUAJIT_BUFFER
                    : VM_API == 501  ? L51_BUFFER
                                     : L52_BUFFER;
    lcg_give_block(visitor, lcg_read_pointer(global, offset), 1, BLOCK_OWN);
}

void lcg_heap_visit_locals(const struct heap *heap, const void *object,
                           struct object_visitor *visitor) {
    lua_State *thread = (lua_State *)object;
    lua_Debug frame;
    bool more = heap->reader->has_room(thread) && lua_getstack(thread, 0, &frame);
    for (int level = 1; more; more = lcg_vm_caller(heap->vm, thread, level++, &frame)) {
        const char *name;
        for (int index = 1; (name = lua_getlocal(thread, &frame, index)); index++) {
            const void *value = pop_object(heap, thread);
            lcg_give_link(visitor, *name == '(' ? NULL : value, LINK_SLOT, name);
        }
    }
}
