/* The reader of objects for LuaJIT with 64-bit references. The offsets are those of lj_obj.h. */
#include "vm/private/objects.h"

enum { OBJECT_MARKS = 8 };

enum type { STRING = 4, CELL, THREAD, PROTOTYPE, FUNCTION, TRACE, CDATA, TABLE, USERDATA };

static uint8_t byte_at(const void *object, size_t offset) {
    return ((const uint8_t *)object)[offset];
}

static size_t short_at(const void *object, size_t offset) {
    uint16_t value;
    memcpy(&value, (const char *)object + offset, sizeof value);
    return value;
}

static uint64_t type_in(const char *slot) {
    uint64_t value;
    memcpy(&value, slot, sizeof value);
    return ~value >> 47;
}

static const void *object_in(const char *slot) {
    return type_in(slot) >= STRING && type_in(slot) <= USERDATA ? lcg_luajit_object(slot) : NULL;
}

static enum object_kind kind_of(const void *object) {
    static const enum object_kind kinds[] = {
        [STRING] = OBJECT_STRING,     [THREAD] = OBJECT_THREAD,    [PROTOTYPE] = OBJECT_PROTOTYPE,
        [FUNCTION] = OBJECT_FUNCTION, [TRACE] = OBJECT_TRACE,      [CDATA] = OBJECT_CDATA,
        [TABLE] = OBJECT_TABLE,       [USERDATA] = OBJECT_USERDATA};
    return kinds[byte_at(object, LJ_TYPE_IN_OBJECT)];
}

enum { STRING_LENGTH = 20, STRING_TEXT = 24 };

static struct text_span text_of(const void *string) {
    return (struct text_span){(const char *)string + STRING_TEXT,
                              lcg_read_int(string, STRING_LENGTH)};
}

/* Tables and userdata */

enum { METATABLE = 32, TABLE_ARRAY = 16, TABLE_NODES = 40, TABLE_ARRAY_SIZE = 48, TABLE_MASK = 52 };
enum { NODE_SIZE = 24 };

static const void *metatable_of(const struct object_layout *layout, const void *object) {
    (void)layout;
    return lcg_read_pointer(object, METATABLE);
}

static size_t hash_size(const struct object_layout *layout, const void *table) {
    size_t mask = lcg_read_int(table, TABLE_MASK);
    (void)layout;
    return mask ? mask + 1 : 0;
}

enum { UPVALUE_COUNT = 11 };

static bool next_entry(const struct object_layout *layout, const void *table, size_t *at,
                       struct table_entry *entry) {
    size_t array_size = lcg_read_int(table, TABLE_ARRAY_SIZE);
    *entry = (struct table_entry){0};
    while (*at < array_size) {
        if ((entry->value = object_in(lcg_read_pointer(table, TABLE_ARRAY) + (*at)++ * LJ_SLOT))) {
            return true;
        }
    }
    while (*at < array_size + hash_size(layout, table)) {
        const char *node =
            lcg_read_pointer(table, TABLE_NODES) + ((*at)++ - array_size) * NODE_SIZE;
        if (type_in(node) != 0) { /* The key of a nil may have been freed. */
            *entry = (struct table_entry){object_in(node + LJ_SLOT), object_in(node),
                                          type_in(node) == FUNCTION &&
                                              byte_at(object_in(node), LJ_FUNCTION_NUMBER) &&
                                              !byte_at(object_in(node), UPVALUE_COUNT)};
        }
        if (entry->key || entry->value) {
            return true;
        }
    }
    return false;
}

/* A small array shares the table's block, which keeps that room after the array has moved out. */
static void visit_table(const struct object_layout *layout, const void *table,
                        struct object_visitor *visitor) {
    enum { INNER_SLOTS = 11, HAS_MOVED_OUT = 0x80 };
    size_t inner = byte_at(table, INNER_SLOTS);
    lcg_give_block(visitor, table, layout->table_size + inner % HAS_MOVED_OUT * LJ_SLOT, BLOCK_OWN);
    if (inner == 0 || inner & HAS_MOVED_OUT) {
        lcg_give_block(visitor, lcg_read_pointer(table, TABLE_ARRAY),
                       (size_t)lcg_read_int(table, TABLE_ARRAY_SIZE) * LJ_SLOT, BLOCK_OWN);
    }
    lcg_give_block(visitor, lcg_read_pointer(table, TABLE_NODES),
                   hash_size(layout, table) * NODE_SIZE, BLOCK_OWN);
    lcg_give_link(visitor, lcg_read_pointer(table, METATABLE), LINK_METATABLE, NULL);
}

/* A buffer of the library string.buffer has its own bytes, or else reads another object's. */
static void visit_buffer(const char *buffer, struct object_visitor *visitor) {
    enum { END = 8, START = 16, FLAGS = 24, SOURCE = 32, DICTIONARIES = 48, READS_SOURCE = 2 };
    const char *start = lcg_read_pointer(buffer, START);
    if (byte_at(buffer, FLAGS) & READS_SOURCE) {
        lcg_give_link(visitor, lcg_read_pointer(buffer, SOURCE), LINK_USER_VALUE, NULL);
    } else if (start) {
        lcg_give_block(visitor, start, (size_t)(lcg_read_pointer(buffer, END) - start), BLOCK_OWN);
    }
    lcg_give_link(visitor, lcg_read_pointer(buffer, DICTIONARIES), LINK_USER_VALUE, NULL);
    lcg_give_link(visitor, lcg_read_pointer(buffer, DICTIONARIES + LJ_SLOT), LINK_USER_VALUE, NULL);
}

static void visit_userdata(const char *userdata, struct object_visitor *visitor) {
    enum { PURPOSE = 10, ENVIRONMENT = 16, LENGTH = 24, HEADER = 48, BUFFER = 3, BUFFER_SIZE = 72 };
    size_t length = lcg_read_int(userdata, LENGTH);
    lcg_give_block(visitor, userdata, HEADER + length, BLOCK_OWN);
    lcg_give_link(visitor, lcg_read_pointer(userdata, METATABLE), LINK_METATABLE, NULL);
    lcg_give_link(visitor, lcg_read_pointer(userdata, ENVIRONMENT), LINK_ENVIRONMENT, NULL);
    if (byte_at(userdata, PURPOSE) == BUFFER && length == BUFFER_SIZE) {
        visit_buffer(userdata + HEADER, visitor);
    }
}

/* Code */

enum { PROTOTYPE_BYTES = 56, PROTOTYPE_CHUNK = 64 };

static void visit_prototype(const void *prototype, struct object_visitor *visitor) {
    enum { CONSTANT_COUNT = 48 };
    const char *constants = lcg_read_pointer(prototype, LJ_CONSTANTS);
    lcg_give_block(visitor, prototype, lcg_read_int(prototype, PROTOTYPE_BYTES), BLOCK_OWN);
    lcg_give_link(visitor, lcg_read_pointer(prototype, PROTOTYPE_CHUNK), LINK_CODE, NULL);
    for (size_t at = lcg_read_int(prototype, CONSTANT_COUNT); at > 0; at--) {
        lcg_give_link(visitor, lcg_read_pointer(constants - at * LJ_SLOT, 0), LINK_CONSTANT, NULL);
    }
}

/* NULL for a C function. */
static const char *prototype_of(const void *function) {
    return byte_at(function, LJ_FUNCTION_NUMBER)
               ? NULL
               : lcg_read_pointer(function, LJ_FUNCTION_BYTECODE) - LJ_PROTOTYPE_SIZE;
}

static const char *chunk_name(const void *function) {
    const char *prototype = prototype_of(function);
    return prototype ? text_of(lcg_read_pointer(prototype, PROTOTYPE_CHUNK)).bytes : NULL;
}

static void visit_function(const char *function, struct object_visitor *visitor) {
    enum { ENVIRONMENT = 16, CELLS = 40, C_VALUES = 48, UPVALUE_NAMES = 88 };
    enum { CELL_SIZE = 48, CELL_VALUE = 32 };
    const char *prototype = prototype_of(function);
    const char *name = prototype ? lcg_read_pointer(prototype, UPVALUE_NAMES) : NULL;
    size_t count = byte_at(function, UPVALUE_COUNT);
    lcg_give_block(visitor, function, (prototype ? CELLS : C_VALUES) + count * LJ_SLOT, BLOCK_OWN);
    lcg_give_link(visitor, prototype, LINK_CODE, NULL);
    lcg_give_link(visitor, lcg_read_pointer(function, ENVIRONMENT), LINK_ENVIRONMENT, NULL);
    for (size_t at = 0; at < count; at++, name = name ? name + strlen(name) + 1 : NULL) {
        const char *cell = prototype ? lcg_read_pointer(function, CELLS + at * LJ_SLOT) : NULL;
        lcg_give_block(visitor, cell, CELL_SIZE, BLOCK_SHARED);
        lcg_give_link(visitor,
                      object_in(cell ? lcg_read_pointer(cell, CELL_VALUE)
                                     : function + C_VALUES + at * LJ_SLOT),
                      LINK_UPVALUE, name);
    }
}

/*
 * No trace is compiled to prove these fields, as a host may forbid that. The block has a header,
 * the instructions and the snapshots in a row, which each trace must show.
 */
static void visit_trace(const char *trace, struct object_visitor *visitor) {
    enum { SNAPSHOT_COUNT = 10, END = 12, IR = 32, FIRST = 40, MAP_SIZE = 44, SNAPSHOTS = 48 };
    enum { MAP = 56, START = 64, LARGEST_HEADER = 256, SNAPSHOT_SIZE = 12, IR_OP = 5 };
    enum { AFTER_CONSTANTS = 0x7ffd, OBJECT_OP = 24, NULL_OP = 27, LAST_WIDE_OP = 29 };
    const char *ir = lcg_read_pointer(trace, IR), *map = lcg_read_pointer(trace, MAP);
    const char *snapshots = lcg_read_pointer(trace, SNAPSHOTS);
    size_t at = lcg_read_int(trace, FIRST);
    if ((uintptr_t)ir + at * LJ_SLOT - (uintptr_t)trace > LARGEST_HEADER ||
        (uintptr_t)snapshots != (uintptr_t)ir + (size_t)lcg_read_int(trace, END) * LJ_SLOT ||
        map != snapshots + short_at(trace, SNAPSHOT_COUNT) * SNAPSHOT_SIZE) {
        return;
    }
    lcg_give_block(visitor, trace,
                   (size_t)(map - trace) + lcg_read_int(trace, MAP_SIZE) * sizeof(uint32_t),
                   BLOCK_OWN);
    lcg_give_link(visitor, lcg_read_pointer(trace, START), LINK_SPECIALISED, NULL);
    for (; at < AFTER_CONSTANTS; at++) {
        uint8_t op = byte_at(ir, at * LJ_SLOT + IR_OP);
        at += op >= OBJECT_OP && op <= LAST_WIDE_OP && op != NULL_OP;
        if (op == OBJECT_OP) {
            lcg_give_link(visitor, lcg_read_pointer(ir, at * LJ_SLOT), LINK_SPECIALISED, NULL);
        }
    }
}

/* The rest of the objects */

static void visit_cdata(const struct object_layout *layout, lua_State *L, const char *cdata,
                        struct object_visitor *visitor) {
    enum { TYPE_ID = 10, HEADER = 16, HAS_OWN_SIZE = 0x80 };
    enum { TYPE_SIZE = 24, LAST_WITH_SIZE = 5, ATTRIBUTE = 8 };
    if (byte_at(cdata, OBJECT_MARKS) & HAS_OWN_SIZE) {
        const char *sizes = cdata - LJ_SLOT;
        lcg_give_block(visitor, cdata - short_at(sizes, 0),
                       short_at(sizes, 2) + lcg_read_int(sizes, 4), BLOCK_OWN);
        return;
    }
    const char *types =
        lcg_read_pointer(lcg_read_pointer(lcg_global_state(true, L), layout->c_types), 0);
    const char *type = types + short_at(cdata, TYPE_ID) * TYPE_SIZE;
    for (; lcg_read_int(type, 0) >> 28 == ATTRIBUTE; type = types + short_at(type, 0) * TYPE_SIZE) {
    }
    bool has_size = lcg_read_int(type, 0) >> 28 <= LAST_WITH_SIZE;
    lcg_give_block(visitor, cdata, HEADER + (has_size ? lcg_read_int(type, 4) : sizeof(void *)),
                   BLOCK_OWN);
}

enum { THREAD_STACK_END = 48, THREAD_GLOBALS = 72, THREAD_SLOTS = 88 };

/* The links between frames lie among the values, and read as numbers. */
static void visit_thread(const struct object_layout *layout, const void *thread,
                         struct object_visitor *visitor) {
    lcg_give_block(visitor, thread, layout->thread.size, BLOCK_OWN);
    lcg_give_block(visitor, lcg_read_pointer(thread, LJ_THREAD_STACK),
                   (size_t)lcg_read_int(thread, THREAD_SLOTS) * LJ_SLOT, BLOCK_OWN);
    for (const char *slot = lcg_read_pointer(thread, LJ_THREAD_STACK) + LJ_SLOT;
         slot < lcg_read_pointer(thread, LJ_THREAD_TOP); slot += LJ_SLOT) {
        lcg_give_link(visitor, object_in(slot), LINK_SLOT, NULL);
    }
    lcg_give_link(visitor, lcg_read_pointer(thread, THREAD_GLOBALS), LINK_ENVIRONMENT, NULL);
}

static void visit(const struct object_layout *layout, lua_State *L, const void *object,
                  struct object_visitor *visitor) {
    switch (kind_of(object)) {
    case OBJECT_STRING:
        lcg_give_block(visitor, object, STRING_TEXT + (text_of(object).length + 4) / 4 * 4,
                       BLOCK_OWN);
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
    case OBJECT_CDATA:
        visit_cdata(layout, L, object, visitor);
        break;
    case OBJECT_PROTOTYPE:
        visit_prototype(object, visitor);
        break;
    default:
        visit_trace(object, visitor);
    }
}

/* Newer builds keep the table of ffi.gc's finalizers in an array of roots, of no fixed length. */
static bool is_table_of_finalizers(const struct object_layout *layout, const char *global,
                                   const char *object) {
    enum { FARTHEST_ROOT = 46 };
    if (byte_at(object, LJ_TYPE_IN_OBJECT) != TABLE || metatable_of(layout, object) != object) {
        return false;
    }
    size_t at = 1;
    for (;
         at <= FARTHEST_ROOT && lcg_read_pointer(global, layout->c_types + at * LJ_SLOT) != object;
         at++) {
    }
    return at <= FARTHEST_ROOT;
}

static void visit_state(const struct object_layout *layout, lua_State *L,
                        struct object_visitor *visitor) {
    const char *global = lcg_global_state(true, L), *strings = global + layout->string_table;
    lcg_give_block(visitor, lcg_read_pointer(strings, 0),
                   ((size_t)lcg_read_int(strings, LJ_SLOT) + 1) * LJ_SLOT, BLOCK_OWN);
    for (const char *object = visitor->link ? lcg_read_pointer(global, GLOBAL_OBJECTS) : NULL;
         object; object = lcg_read_pointer(object, 0)) {
        bool is_root = byte_at(object, LJ_TYPE_IN_OBJECT) == TRACE
                           ? short_at(object, LJ_TRACE_NUMBERS) != 0 /* or it has been flushed */
                           : is_table_of_finalizers(layout, global, object);
        if (is_root && !lcg_is_dead(global, object, OBJECT_MARKS)) {
            lcg_give_link(visitor, object, LINK_CODE, NULL);
        }
    }
}

static const void *top_of(lua_State *L) {
    return object_in(lcg_read_pointer(L, LJ_THREAD_TOP) - LJ_SLOT);
}

static bool has_room(lua_State *L) {
    return lcg_read_pointer(L, LJ_THREAD_TOP) + LJ_SLOT < lcg_read_pointer(L, THREAD_STACK_END);
}

static void disguise_top(lua_State *L, int type) {
    enum { TRUE = 2, LIGHT_USERDATA, NUMBER = 14 };
    static const uint8_t types[] = {
        [LUA_TBOOLEAN] = TRUE,      [LUA_TLIGHTUSERDATA] = LIGHT_USERDATA,
        [LUA_TNUMBER] = NUMBER,     [LUA_TSTRING] = STRING,
        [LUA_TFUNCTION] = FUNCTION, [LUA_TTHREAD] = THREAD};
    uint64_t value = ~((uint64_t)types[type] << 47);
    memcpy((char *)lcg_read_pointer(L, LJ_THREAD_TOP) - LJ_SLOT, &value, sizeof value);
}

static uint32_t take_number(const uint8_t **at) {
    uint32_t number = 0;
    for (unsigned shift = 0;; shift += 7) {
        number |= (uint32_t)(**at & 0x7f) << shift;
        if (*(*at)++ < 0x80) {
            return number;
        }
    }
}

/* Each local has a name or a small number for one, and then where it begins and how long it lasts.
 */
static struct slot_range last_locals(lua_State *L, lua_Debug *frame, const void *bytecode) {
    enum { LOCALS = 96, LAST_NUMBERED = 6 };
    const char *prototype = (const char *)bytecode - LJ_PROTOTYPE_SIZE;
    const uint8_t *at = (const uint8_t *)lcg_read_pointer(prototype, LOCALS);
    struct slot_range slots = {(uint32_t)lcg_event_key(true, frame) + 1, 0};
    (void)L;
    for (uint32_t start = 0; at && *at;) {
        at += *at > LAST_NUMBERED ? strlen((const char *)at) + 1 : 1;
        start += take_number(&at);
        slots.count += start + take_number(&at) >= lcg_read_int(prototype, LJ_CODE_SIZE);
    }
    return slots;
}

/* A collection clears the slots above the top. */
static void visit_old_slots(lua_State *L, struct slot_range slots, struct object_visitor *visitor) {
    const char *stack = lcg_read_pointer(L, LJ_THREAD_STACK);
    for (size_t at = slots.first;
         at < MIN(slots.first + slots.count, lcg_read_int(L, THREAD_SLOTS)); at++) {
        lcg_give_link(visitor, object_in(stack + at * LJ_SLOT), LINK_SLOT, NULL);
    }
}

const struct object_reader lcg_luajit_objects = {
    kind_of,     text_of, metatable_of, chunk_name,   hash_size,   next_entry,     visit,
    visit_state, top_of,  has_room,     disguise_top, last_locals, visit_old_slots};
