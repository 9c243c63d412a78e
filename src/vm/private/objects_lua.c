/* The reader of objects for Lua 5.1 to 5.5. The offsets are those of lobject.h and lstate.h. */
#include "vm/private/objects.h"

#define BY_VERSION(v51, v52, v53, v54)                                                             \
    (VM_API == 501 ? (v51) : VM_API == 502 ? (v52) : VM_API == 503 ? (v53) : (v54))

enum { WORD = 8, OBJECT_TAG = 8, OBJECT_MARKS = 9, TYPE_BITS = 0x0f, COLLECTABLE_BIT = 0x40 };

static uint8_t byte_at(const void *object, size_t offset) {
    return ((const uint8_t *)object)[offset];
}

static size_t size_at(const void *object, size_t offset) {
    return (uintptr_t)lcg_read_pointer(object, offset);
}

static const void *object_with_tag(const char *value, uint8_t tag) {
    bool is_object = VM_API == 501 ? tag >= LUA_TSTRING : tag & COLLECTABLE_BIT;
    return is_object ? lcg_read_pointer(value, 0) : NULL;
}

static const void *object_in(const char *slot) {
    return object_with_tag(slot, byte_at(slot, TAG_IN_VALUE));
}

static enum object_kind kind_of(const void *object) {
    int type = byte_at(object, OBJECT_TAG) & TYPE_BITS;
    return type <= LUA_TTHREAD ? OBJECT_STRING + (type - LUA_TSTRING) : OBJECT_PROTOTYPE;
}

/* Strings */

enum { STRING_SHORT_LENGTH = 11, STRING_LENGTH = 16, STRING_TEXT = 24 };

static bool is_short(const void *string) {
    return VM_API >= 503 && byte_at(string, OBJECT_TAG) == LUA_TSTRING;
}

static struct text_span text_of(const void *string) {
    bool is_apart = VM_API >= 505 && !is_short(string);
    return (struct text_span){
        is_apart ? lcg_read_pointer(string, STRING_TEXT) : (const char *)string + STRING_TEXT,
        is_short(string) ? byte_at(string, STRING_SHORT_LENGTH) : size_at(string, STRING_LENGTH)};
}

static void visit_string(const char *string, struct object_visitor *visitor) {
    enum { OWNS_NO_TEXT = 0xfe, FREES_ITS_TEXT = 0xfd, HEADER = STRING_TEXT + WORD };
    struct text_span text = text_of(string);
    uint8_t kind = VM_API >= 505 ? byte_at(string, STRING_SHORT_LENGTH) : 0;
    if (kind == FREES_ITS_TEXT) {
        lcg_give_block(visitor, string, HEADER + 2 * WORD, BLOCK_OWN);
        lcg_give_block(visitor, text.bytes, text.length + 1, BLOCK_UNCOUNTED);
    } else {
        size_t size = (size_t)(text.bytes - string) + text.length + 1;
        lcg_give_block(visitor, string, kind == OWNS_NO_TEXT ? HEADER : size, BLOCK_OWN);
    }
}

/* Tables */

enum { TABLE_FLAGS = 10, TABLE_LOG_NODES = 11, NODE_SIZE = BY_VERSION(40, 40, 32, 24) };
enum { NODE_KEY = 16, NODE_KEY_TAG = VM_API >= 504 ? 9 : NODE_KEY + TAG_IN_VALUE };

struct table_fields {
    const char *metatable, *array, *nodes;
    size_t array_size, node_count;
};

/* Up to Lua 5.2.3 a table is a word larger, and its fields are in another order. */
ALWAYS_INLINE struct table_fields fields_of(const struct object_layout *layout, const void *table) {
    enum { OLD_SIZE = 64, HAS_ONLY_A_LIMIT = 0x80 };
    bool is_old = VM_API <= 502 && layout->table_size == OLD_SIZE;
    struct table_fields fields = {lcg_read_pointer(table, is_old          ? 16
                                                          : VM_API >= 505 ? 32
                                                                          : 40),
                                  lcg_read_pointer(table, is_old ? 24 : 16),
                                  lcg_read_pointer(table, is_old ? 32 : 24),
                                  lcg_read_int(table, is_old ? 56 : 12), 0};
    if (fields.nodes != layout->no_nodes) {
        fields.node_count = (size_t)1 << byte_at(table, TABLE_LOG_NODES);
    }
    /* After `#`, Lua 5.4 may keep a lower bound of a size that is a power of two. */
    if (VM_API == 504 && byte_at(table, TABLE_FLAGS) & HAS_ONLY_A_LIMIT && fields.array_size > 1) {
        fields.array_size = (size_t)2 << (31 - __builtin_clz((unsigned)fields.array_size - 1));
    }
    return fields;
}

static size_t hash_size(const struct object_layout *layout, const void *table) {
    return fields_of(layout, table).node_count;
}

/* Lua 5.5 has an array's values below its address, and above it a count and the tags. */
static const void *item_of(const char *array, size_t index) {
    return VM_API >= 505 ? object_with_tag(array - (index + 1) * WORD,
                                           byte_at(array, sizeof(unsigned) + index))
                         : object_in(array + index * VALUE_SIZE);
}

static bool is_native(const char *slot) {
    uint8_t tag = byte_at(slot, TAG_IN_VALUE);
    return VM_API == 501 ? tag == LUA_TFUNCTION && byte_at(object_in(slot), L51_CLOSURE_IS_C) &&
                               !byte_at(object_in(slot), L51_CLOSURE_IS_C + 1)
                         : tag == LIGHT_FUNCTION_TAG;
}

static bool next_entry(const struct object_layout *layout, const void *table, size_t *at,
                       struct table_entry *entry) {
    struct table_fields fields = fields_of(layout, table);
    *entry = (struct table_entry){0};
    while (*at < fields.array_size) {
        if ((entry->value = item_of(fields.array, (*at)++))) {
            return true;
        }
    }
    while (*at < fields.array_size + fields.node_count) {
        const char *node = fields.nodes + ((*at)++ - fields.array_size) * NODE_SIZE;
        if (byte_at(node, TAG_IN_VALUE) & TYPE_BITS) { /* The key of a nil may have been freed. */
            *entry =
                (struct table_entry){object_with_tag(node + NODE_KEY, byte_at(node, NODE_KEY_TAG)),
                                     object_in(node), is_native(node)};
        }
        if (entry->key || entry->value) {
            return true;
        }
    }
    return false;
}

static void visit_table(const struct object_layout *layout, const void *table,
                        struct object_visitor *visitor) {
    enum { FEWEST_NODES_WITH_HEADER = 8 };
    struct table_fields fields = fields_of(layout, table);
    size_t size = fields.array_size;
    size_t header = VM_API >= 505 && fields.node_count >= FEWEST_NODES_WITH_HEADER ? WORD : 0;
    lcg_give_block(visitor, table, layout->table_size, BLOCK_OWN);
    if (VM_API >= 505 && size > 0) {
        lcg_give_block(visitor, fields.array - size * WORD, size * (WORD + 1) + sizeof(unsigned),
                       BLOCK_OWN);
    } else {
        lcg_give_block(visitor, fields.array, size * VALUE_SIZE, BLOCK_OWN);
    }
    lcg_give_block(visitor, fields.nodes - header, fields.node_count * NODE_SIZE + header,
                   BLOCK_OWN);
    lcg_give_link(visitor, fields.metatable, LINK_METATABLE, NULL);
}

/* Userdata */

enum { USERDATA_METATABLE = VM_API >= 504 ? 24 : 16, USERDATA_LENGTH = BY_VERSION(32, 32, 24, 16) };

#if LUA_VERSION_NUM >= 504
union aligned_value {
    LUAI_MAXALIGN;
};
enum { USERDATA_VALUES = _Alignof(union aligned_value) > WORD ? 48 : 40 };
#else
enum { USERDATA_VALUES = 40 };
#endif

static void visit_userdata(const char *userdata, struct object_visitor *visitor) {
    enum { ABOUT_VALUES = 10, ENVIRONMENT = 24, BARE_SIZE = 32, ONLY_VALUE = 32 };
    uint16_t count = 0;
    if (VM_API >= 504) {
        memcpy(&count, userdata + ABOUT_VALUES, sizeof count);
    }
    size_t header = VM_API >= 504 && count == 0 ? BARE_SIZE : USERDATA_VALUES + count * VALUE_SIZE;
    lcg_give_block(visitor, userdata, header + size_at(userdata, USERDATA_LENGTH), BLOCK_OWN);
    lcg_give_link(visitor, lcg_read_pointer(userdata, USERDATA_METATABLE), LINK_METATABLE, NULL);
    if (VM_API <= 502) {
        lcg_give_link(visitor, lcg_read_pointer(userdata, ENVIRONMENT),
                      VM_API == 501 ? LINK_ENVIRONMENT : LINK_USER_VALUE, NULL);
    } else if (VM_API == 503) {
        lcg_give_link(visitor,
                      object_with_tag(userdata + ONLY_VALUE, byte_at(userdata, ABOUT_VALUES)),
                      LINK_USER_VALUE, NULL);
    }
    for (size_t at = 0; at < count; at++) {
        lcg_give_link(visitor, object_in(userdata + USERDATA_VALUES + at * VALUE_SIZE),
                      LINK_USER_VALUE, NULL);
    }
}

static const void *metatable_of(const struct object_layout *layout, const void *object) {
    return kind_of(object) == OBJECT_TABLE ? fields_of(layout, object).metatable
                                           : lcg_read_pointer(object, USERDATA_METATABLE);
}

/* Prototypes and functions */

enum { PROTOTYPE_SIZE = BY_VERSION(120, 128, 120, 128) };
enum { PROTOTYPE_COUNTS = VM_API == 501 ? 72 : VM_API == 502 ? 80 : 16 };
enum { PROTOTYPE_SOURCE = BY_VERSION(64, 72, 104, 112) };

/* A prototype's arrays, in the order of their counts. */
enum part { UPVALUES, CONSTANTS, CODE, LINES, CHILDREN, LOCALS, LINE_ANCHORS };

static const struct {
    uint8_t offset, item_size;
} parts[] = {
    [UPVALUES] = {BY_VERSION(56, 56, 88, 80), VM_API == 501 ? 8 : 16},
    [CONSTANTS] = {BY_VERSION(16, 16, 48, 56), VALUE_SIZE},
    [CODE] = {PROTOTYPE_CODE, 4},
    [LINES] = {BY_VERSION(40, 40, 72, 88), VM_API >= 504 ? 1 : 4},
    [CHILDREN] = {BY_VERSION(32, 32, 64, 72), 8},
    [LOCALS] = {BY_VERSION(48, 48, 80, 104), 16},
    [LINE_ANCHORS] = {96, 8},
};

static size_t count_of(const void *prototype, enum part part) {
    return lcg_read_int(prototype, PROTOTYPE_COUNTS + part * sizeof(int));
}

static const char *item_in(const void *prototype, enum part part, size_t index) {
    const char *items = lcg_read_pointer(prototype, parts[part].offset);
    return index > 0 ? items + index * parts[part].item_size : items;
}

static void visit_prototype(const void *prototype, struct object_visitor *visitor) {
    enum { FLAGS = 11, HAS_HOSTS_CODE = 4 };
    bool owns_code = VM_API < 505 || !(byte_at(prototype, FLAGS) & HAS_HOSTS_CODE);
    lcg_give_block(visitor, prototype, PROTOTYPE_SIZE, BLOCK_OWN);
    lcg_give_link(visitor, lcg_read_pointer(prototype, PROTOTYPE_SOURCE), LINK_CODE, NULL);
    for (enum part part = 0; part <= (VM_API >= 504 ? LINE_ANCHORS : LOCALS); part++) {
        bool is_code = part == CODE || part == LINES || part == LINE_ANCHORS;
        size_t count = count_of(prototype, part);
        if (owns_code || !is_code) {
            lcg_give_block(visitor, item_in(prototype, part, 0), count * parts[part].item_size,
                           BLOCK_OWN);
        }
        for (size_t at = 0; !is_code && at < count; at++) {
            const char *item = item_in(prototype, part, at);
            lcg_give_link(visitor, part == CONSTANTS ? object_in(item) : lcg_read_pointer(item, 0),
                          part == CONSTANTS ? LINK_CONSTANT : LINK_CODE, NULL);
        }
    }
}

/* NULL for a C function. */
static const void *prototype_of(const void *function) {
    bool is_c = VM_API == 501 ? byte_at(function, L51_CLOSURE_IS_C)
                              : byte_at(function, OBJECT_TAG) != LUA_TFUNCTION;
    return is_c ? NULL : lcg_read_pointer(function, CLOSURE_BODY);
}

static const char *text_or_null(const void *string) {
    return string ? text_of(string).bytes : NULL;
}

static const char *chunk_name(const void *function) {
    const void *prototype = prototype_of(function);
    return prototype ? text_or_null(lcg_read_pointer(prototype, PROTOTYPE_SOURCE)) : NULL;
}

static void visit_function(const char *function, struct object_visitor *visitor) {
    enum { COUNT = VM_API == 501 ? 11 : 10, ENVIRONMENT = 24, FIRST = CLOSURE_BODY + WORD };
    enum { CELL_SIZE = VM_API == 503 ? 32 : 40, CELL_VALUE = VM_API == 503 ? 0 : 16 };
    const void *prototype = prototype_of(function);
    size_t count = byte_at(function, COUNT);
    lcg_give_block(visitor, function, FIRST + count * (prototype ? WORD : VALUE_SIZE), BLOCK_OWN);
    lcg_give_link(visitor, prototype, LINK_CODE, NULL);
    if (VM_API == 501) {
        lcg_give_link(visitor, lcg_read_pointer(function, ENVIRONMENT), LINK_ENVIRONMENT, NULL);
    }
    for (size_t at = 0; at < count; at++) {
        const char *cell = prototype ? lcg_read_pointer(function, FIRST + at * WORD) : NULL;
        if (!prototype) {
            lcg_give_link(visitor, object_in(function + FIRST + at * VALUE_SIZE), LINK_UPVALUE,
                          NULL);
        } else if (cell) { /* A chunk that is still being loaded has none. */
            const void *name = at < count_of(prototype, UPVALUES)
                                   ? lcg_read_pointer(item_in(prototype, UPVALUES, at), 0)
                                   : NULL;
            lcg_give_block(visitor, cell, CELL_SIZE, BLOCK_SHARED);
            lcg_give_link(visitor, object_in(lcg_read_pointer(cell, CELL_VALUE)), LINK_UPVALUE,
                          text_or_null(name));
        }
    }
}

/* Threads */

enum { THREAD_STACK_END = THREAD_STACK - WORD };

static void visit_calls(const void *thread, struct object_visitor *visitor) {
    enum { L51_CALL_COUNT = 92, CALL_NEXT = 24, CALL_SIZE = BY_VERSION(0, 80, 72, 64) };
    if (VM_API == 501) {
        lcg_give_block(visitor, lcg_read_pointer(thread, L51_CALLS),
                       (size_t)lcg_read_int(thread, L51_CALL_COUNT) * L51_CALL_SIZE, BLOCK_OWN);
        return;
    }
    const char *call = lcg_read_pointer(thread, CURRENT_CALL);
    for (; lcg_read_pointer(call, CALL_PREVIOUS); call = lcg_read_pointer(call, CALL_PREVIOUS)) {
    }
    while ((call = lcg_read_pointer(call, CALL_NEXT))) { /* The first is part of the thread. */
        lcg_give_block(visitor, call, CALL_SIZE, BLOCK_OWN);
    }
}

static size_t stack_slots(const void *thread) {
    return (size_at(thread, THREAD_STACK_END) - size_at(thread, THREAD_STACK)) / VALUE_SIZE +
           lcg_spare_slots(false);
}

static void visit_thread(const struct object_layout *layout, const char *thread,
                         struct object_visitor *visitor) {
    enum { L51_GLOBALS = 120 };
    const char *slot = lcg_read_pointer(thread, THREAD_STACK);
    lcg_give_block(visitor, thread - layout->thread.offset, layout->thread.size, BLOCK_OWN);
    lcg_give_block(visitor, slot, stack_slots(thread) * VALUE_SIZE, BLOCK_OWN);
    visit_calls(thread, visitor);
    for (; slot < lcg_read_pointer(thread, THREAD_TOP); slot += VALUE_SIZE) {
        lcg_give_link(visitor, object_in(slot), LINK_SLOT, NULL);
    }
    if (VM_API == 501) {
        lcg_give_link(visitor, object_in(thread + L51_GLOBALS), LINK_ENVIRONMENT, NULL);
    }
}

static void visit(const struct object_layout *layout, lua_State *L, const void *object,
                  struct object_visitor *visitor) {
    (void)L;
    switch (kind_of(object)) {
    case OBJECT_STRING:
        visit_string(object, visitor);
        break;
    case OBJECT_TABLE:
        visit_table(layout, object, visitor);
        break;
    case OBJECT_FUNCTION:
        visit_function(object, visitor);
        break;
    case OBJECT_USERDATA:
        visit_userdata(object, visitor);
        break;
    case OBJECT_THREAD:
        visit_thread(layout, object, visitor);
        break;
    default:
        visit_prototype(object, visitor);
    }
}

static void visit_state(const struct object_layout *layout, lua_State *L,
                        struct object_visitor *visitor) {
    enum { BUCKET_COUNT = 12 };
    const char *strings = (const char *)lcg_usual_global_of(L) + layout->string_table;
    lcg_give_block(visitor, lcg_read_pointer(strings, 0),
                   (size_t)lcg_read_int(strings, BUCKET_COUNT) * WORD, BLOCK_OWN);
}

static const void *top_of(lua_State *L) {
    return object_in(lcg_read_pointer(L, THREAD_TOP) - VALUE_SIZE);
}

static bool has_room(lua_State *L) {
    return lcg_read_pointer(L, THREAD_TOP) < lcg_read_pointer(L, THREAD_STACK_END);
}

static void disguise_top(lua_State *L, int type) {
    ((uint8_t *)lcg_read_pointer(L, THREAD_TOP) - VALUE_SIZE)[TAG_IN_VALUE] = (uint8_t)type;
}

static struct slot_range last_locals(lua_State *L, lua_Debug *frame, const void *prototype) {
    enum { LOCAL_END = 12 };
    const char *call = lcg_lua_call_record(L, (uintptr_t)frame->i_ci);
    size_t base = (size_at(call, CALL_BASE) - size_at(L, THREAD_STACK)) / VALUE_SIZE;
    struct slot_range slots = {(uint32_t)base + (VM_API >= 504), 0};
    for (size_t at = 0; at < count_of(prototype, LOCALS); at++) {
        slots.count += lcg_read_int(item_in(prototype, LOCALS, at), LOCAL_END) + (VM_API == 501) >=
                       count_of(prototype, CODE);
    }
    return slots;
}

/*
 * A collection clears the slots above the top, except on Lua 5.1. There a slot counts only if its
 * object is still in the collector's list, which has no strings.
 */
static void visit_old_slots(lua_State *L, struct slot_range slots, struct object_visitor *visitor) {
    const char *global = lcg_usual_global_of(L), *stack = lcg_read_pointer(L, THREAD_STACK);
    size_t end = MIN((size_t)slots.first + slots.count, stack_slots(L));
    for (size_t at = slots.first; at < end; at++) {
        const char *slot = stack + at * VALUE_SIZE;
        if (VM_API > 501) {
            lcg_give_link(visitor, object_in(slot), LINK_SLOT, NULL);
        } else if (byte_at(slot, TAG_IN_VALUE) == LUA_TSTRING) {
            lcg_give_block(visitor, object_in(slot), STRING_TEXT, BLOCK_OWN);
        }
    }
    for (const char *object = VM_API == 501 ? lcg_read_pointer(global, GLOBAL_OBJECTS) : NULL;
         object; object = lcg_read_pointer(object, 0)) {
        for (size_t at = slots.first; at < end; at++) {
            const char *slot = stack + at * VALUE_SIZE;
            if (object_in(slot) == object && !lcg_is_dead(global, object, OBJECT_MARKS) &&
                byte_at(slot, TAG_IN_VALUE) == byte_at(object, OBJECT_TAG)) {
                lcg_give_link(visitor, object, LINK_SLOT, NULL);
            }
        }
    }
}

const struct object_reader lcg_lua_objects = {
    kind_of,     text_of, metatable_of, chunk_name,   hash_size,   next_entry,     visit,
    visit_state, top_of,  has_room,     disguise_top, last_locals, visit_old_slots};
