/*
 * Proves a reader of objects. It must find each kind in a scratch state, made of just the blocks
 * that the allocator gave out. No address is followed before it has been found among those.
 */
#include <stdlib.h>

#include "base/array.h"
#include "base/table.h"
#include "vm/private/hook_fields.h"
#include "vm/private/objects.h"
#include "vm/private/probe.h"

/* The last strings make the table of strings grow, so that its block is seen too. */
static const char SAMPLES[] =
    "local userdata = ... local upvalue, list = {}, {{}, 2, 3}"
    " for i = 4, 40 do list[i] = i end list[40], list[39], list[38] = nil local _ = #list"
    " local thread = coroutine.create(function(local_) coroutine.yield() end)"
    " coroutine.resume(thread, {})"
    " local has_ffi = package.preload.ffi local ffi = has_ffi and require 'ffi'"
    " local samples = setmetatable({ list, thread, userdata, coroutine.wrap(function() end),"
    " function() return upvalue, 'constant' end, ('x'):rep(100), ('x'):rep(5000),"
    " has_ffi and ffi.new 'int[3]', has_ffi and ffi.new('int[?]', 9) }, {})"
    " for i = 1, 9 do samples['key' .. i] = {{}, {}, {}} end"
    " samples[{}] = true"
    " for i = 1, 1100 do _ = 'string' .. i end"
    " return samples";

enum { SAMPLE_TABLES = 43, SAMPLE_FUNCTIONS = 4, SAMPLE_THREADS = 2 };

struct trial {
    struct object_visitor visitor;
    struct object_layout layout;
    lua_Alloc allocate;
    void *data;
    struct table blocks; /* by address: the size, or 0 once it is freed */
    struct table seen;
    ARRAY(const void *) waiting;
    unsigned found[OBJECT_KINDS];
    bool has_named_upvalue, is_wrong, lacks_memory;
};

static void *note_block(void *data, void *old_block, size_t old_size, size_t size) {
    struct trial *trial = data;
    void *block = trial->allocate(trial->data, old_block, old_size, size);
    for (int is_new = 0; (block || size == 0) && is_new < 2; is_new++) {
        uint64_t *held =
            lcg_table_values(&trial->blocks, lcg_key_of_pointer(is_new ? block : old_block));
        trial->lacks_memory |= !held;
        if (held) {
            *held = is_new ? size : 0;
        }
    }
    return block;
}

static unsigned size_of(const struct trial *trial, const void *block) {
    uint32_t row = lcg_table_find(&trial->blocks, lcg_key_of_pointer(block));
    return row == NONE ? 0 : (unsigned)*lcg_table_row(&trial->blocks, row);
}

static void check_block(struct object_visitor *visitor, const void *block, size_t size,
                        enum block_use use) {
    struct trial *trial = (struct trial *)visitor;
    (void)use;
    trial->is_wrong |= size_of(trial, block) != size;
}

/* Older objects are left out. Two kinds do not begin their blocks. */
static void follow(struct object_visitor *visitor, const void *object, enum link_kind kind,
                   const char *name) {
    struct trial *trial = (struct trial *)visitor;
    uint32_t known = trial->seen.count;
    trial->has_named_upvalue |= kind == LINK_UPVALUE && name && strcmp(name, "upvalue") == 0;
    if (object && (size_of(trial, object) || size_of(trial, (const char *)object - sizeof object) ||
                   size_of(trial, (const char *)object - trial->layout.thread.offset))) {
        uint32_t row = lcg_table_add(&trial->seen, lcg_key_of_pointer(object));
        trial->lacks_memory |= row == NONE || (row == known && !ARRAY_PUSH(trial->waiting, object));
    }
}

static void walk(struct trial *trial, lua_State *scratch) {
    const struct object_reader *reader = trial->layout.reader;
    struct object_visitor *visitor = &trial->visitor;
    follow(visitor, reader->top(scratch), LINK_SLOT, NULL);
    while (trial->waiting.count > 0 && !trial->is_wrong) {
        const void *object = trial->waiting.items[--trial->waiting.count];
        struct table_entry entry;
        trial->found[reader->kind(object)]++;
        for (int has_links = 0; has_links < 2 && !trial->is_wrong; has_links++) {
            *visitor = (struct object_visitor){check_block, has_links ? follow : NULL};
            reader->visit(&trial->layout, scratch, object, visitor);
        }
        for (size_t at = 0; !trial->is_wrong && reader->kind(object) == OBJECT_TABLE &&
                            reader->next_entry(&trial->layout, object, &at, &entry);) {
            follow(visitor, entry.key, LINK_SLOT, NULL);
            follow(visitor, entry.value, LINK_SLOT, NULL);
        }
    }
    visitor->link = NULL;
    reader->visit_state(&trial->layout, scratch, visitor);
}

static int try_samples(lua_State *scratch) {
    struct trial *trial = lua_touserdata(scratch, 1);
    struct object_layout *layout = &trial->layout;
    bool luajit = layout->reader != &lcg_lua_objects;
    lua_gc(scratch, LUA_GCSTOP, 0);
    if (luajit) {
        const void *thread = lua_newthread(scratch);
        layout->thread.size = size_of(trial, thread);
    }
    lua_newtable(scratch);
    const char *empty = lua_topointer(scratch, -1);
    layout->table_size = size_of(trial, empty);
    layout->no_nodes = lcg_read_pointer(empty, layout->table_size == 64 ? 32 : 24);
    if (VM_API == 501 &&
        lcg_read_pointer(lcg_global_state(luajit, scratch), GLOBAL_OBJECTS) != empty) {
        return 0;
    }
    lcg_probe_run(scratch, "if jit then jit.off() end", 0);
    lcg_probe_load(scratch, SAMPLES);
    lua_newuserdata(scratch, 100);
    lua_call(scratch, 1, 1);
    walk(trial, scratch);
    return 0;
}

void lcg_objects_probe(struct object_layout *objects, const struct layout *layout,
                       lua_State *scratch, bool luajit) {
    enum { STRINGS_BEFORE_VM_STATE = 32, TYPES_AFTER_RUNNING_THREAD = 16 };
    struct trial trial = {.blocks.width = 1, .seen.width = 1};
    if (VM_MAY_BE_LUAJIT && luajit && layout->vm_state && lcg_luajit_running_thread_offset()) {
        trial.layout = (struct object_layout){
            &lcg_luajit_objects, .string_table = layout->vm_state - STRINGS_BEFORE_VM_STATE,
            .c_types = lcg_luajit_running_thread_offset() + TYPES_AFTER_RUNNING_THREAD};
    } else if (!luajit && layout->thread.size) {
        trial.layout = (struct object_layout){&lcg_lua_objects, .thread = layout->thread,
                                              .string_table = VM_API == 501 ? 0 : 48};
    } else {
        return;
    }
    trial.allocate = lua_getallocf(scratch, &trial.data);
    lua_setallocf(scratch, note_block, &trial);
    int status = lcg_protected_call(scratch, try_samples, &trial);
    lua_settop(scratch, 0);
    lua_gc(scratch, LUA_GCCOLLECT, 0); /* A string of Lua 5.5 keeps the allocator that made it. */
    lua_setallocf(scratch, trial.allocate, trial.data);
    lcg_table_free(&trial.blocks);
    lcg_table_free(&trial.seen);
    free(trial.waiting.items);
    if (status == LUA_ERRMEM || trial.lacks_memory) {
        luaL_error(scratch, OUT_OF_MEMORY);
    }
    if (status == 0 && !trial.is_wrong && trial.has_named_upvalue &&
        trial.found[OBJECT_TABLE] >= SAMPLE_TABLES && trial.found[OBJECT_USERDATA] == 1 &&
        trial.found[OBJECT_FUNCTION] == SAMPLE_FUNCTIONS &&
        trial.found[OBJECT_THREAD] == SAMPLE_THREADS) {
        *objects = trial.layout;
    }
}
