/* Finds and proves the offsets of layout.h. */
#include "vm/private/layout.h"
#include "vm/private/probe.h"

/* A probe looks at memory that is not ours, on purpose. */
#define UNCHECKED __attribute__((no_sanitize("address", "undefined", "thread")))

/* Two closures each of three functions. Their upvalues differ, and make them large enough. */
static bool tells_prototypes_apart(const struct layout *layout, lua_State *scratch) {
    lcg_probe_run(scratch,
                  "local function make(a, b) return function() return a, b end,"
                  " function() return a, b end, function() return b, a end end"
                  " local a, b, c = make() return a, b, c, make()",
                  6);
    const void *seen[6];
    for (int at = 0; at < 6; at++) {
        seen[at] = lcg_prototype(layout, lua_topointer(scratch, at + 1));
    }
    return seen[0] == seen[3] && seen[1] == seen[4] && seen[2] == seen[5] && seen[0] != seen[1] &&
           seen[1] != seen[2] && seen[0] != seen[2];
}

static bool probe_prototype(struct layout *layout, lua_State *scratch) {
    for (unsigned size = sizeof(void *); size >= 4; size /= 2) {
        layout->narrow = size < sizeof(void *);
        layout->prototype = size * (VM_API == 501 ? 4 : 3);
        if (tells_prototypes_apart(layout, scratch)) {
            return true;
        }
    }
    *layout = (struct layout){0};
    return false;
}

static int plain_function(lua_State *L) {
    return lua_gettop(L);
}

static void probe_builtin_number(struct layout *layout, lua_State *scratch, unsigned offset) {
    lcg_probe_run(scratch,
                  "local function f() end if not coroutine then return end"
                  " return f, pcall, coroutine.wrap(f), coroutine.wrap(f)",
                  4);
    lua_pushcfunction(scratch, plain_function);
    uint8_t seen[5];
    for (int at = 0; at < 5; at++) {
        if (!lua_isfunction(scratch, at + 1)) {
            return;
        }
        seen[at] = ((const uint8_t *)lua_topointer(scratch, at + 1))[offset];
    }
    if (seen[0] == 0 && seen[4] == 1 && seen[1] > 1 && seen[2] > 1 && seen[1] != seen[2] &&
        seen[2] == seen[3]) {
        layout->builtin_number = offset;
    }
}

static void probe_main_thread(struct layout *layout, lua_State *scratch, unsigned size) {
    lua_State *other = lua_newthread(scratch);
    for (unsigned offset = 2 * size; offset <= 5 * size; offset += size) {
        const char *global = lcg_read_reference(layout, scratch, offset);
        uintptr_t distance = (uintptr_t)global - (uintptr_t)scratch;
        /* Lua 5.5 puts the main thread last. */
        bool is_beside = VM_API >= 505 ? -distance < 4096 : distance < 512;
        if (distance > 0 && is_beside && global == lcg_read_reference(layout, other, offset)) {
            layout->global = offset;
            layout->main_to_global = (unsigned)distance;
            return;
        }
    }
}

struct pc_probe {
    struct layout layout;
    const uint32_t *expected;
    unsigned matches;
    bool saw_tail_call;
};

/* Looks in the thread for a pointer into the C stack, and there for the expected address. */
UNCHECKED static void search_saved_pc(struct pc_probe *probe, lua_State *L) {
    struct layout *layout = &probe->layout;
    uintptr_t here = (uintptr_t)__builtin_frame_address(0);
    for (unsigned field = 0; field <= (layout->narrow ? 48 : 10 * sizeof(void *));
         field += sizeof(void *)) {
        const char *frame = *(const char **)((char *)L + field);
        if ((uintptr_t)frame - here > 4096 || (uintptr_t)frame & 3) {
            continue;
        }
        for (unsigned offset = 4; offset < 256; offset += 4) {
            uintptr_t held = layout->narrow ? *(const uint32_t *)(frame + offset)
                                            : *(const uintptr_t *)(frame + offset);
            if (held == (uintptr_t)(probe->expected + 1)) {
                layout->c_frame = field;
                layout->saved_pc = offset;
                return;
            }
        }
    }
}

static void pc_probe_hook(lua_State *L, lua_Debug *event) {
    (void)event;
    struct pc_probe *probe = lcg_probe_data(L);
    if (probe->matches == 0) {
        search_saved_pc(probe, L);
    }
    if (probe->layout.saved_pc && lcg_luajit_instruction(&probe->layout, L) == probe->expected++) {
        int callee = lcg_luajit_tail_callee(&probe->layout, L);
        probe->matches++;
        probe->saw_tail_call = callee && lua_tocfunction(L, callee) == plain_function;
    }
}

static void probe_saved_pc(struct layout *layout, lua_State *scratch, bool has_old_opcodes) {
    enum { INSTRUCTIONS = 4 };
    lcg_probe_run(scratch, "return function(f) local a, b = 1, 2 return f() end", 1);
    const uint32_t *header = lcg_prototype(layout, lua_topointer(scratch, 1));
    struct pc_probe probe = {.layout = *layout, .expected = header + 1};
    probe.layout.has_old_opcodes = has_old_opcodes;
    lua_pushcfunction(scratch, plain_function);
    if (lcg_probe_call(scratch, 1, 0, &probe, pc_probe_hook, LUA_MASKCOUNT) &&
        probe.matches == INSTRUCTIONS && probe.saw_tail_call) {
        *layout = probe.layout;
    }
}

struct activity_probe {
    struct layout layout;
    bool saw_interpreter;
};

static void activity_probe_hook(lua_State *L, lua_Debug *event) {
    (void)event;
    struct activity_probe *probe = lcg_probe_data(L);
    probe->saw_interpreter = lcg_luajit_activity(&probe->layout, L) == 'I';
}

/* The field that says "C" here, and "interpreter" in a hook. */
static void probe_vm_state(struct layout *layout, lua_State *scratch) {
    struct activity_probe probe = {.layout = *layout};
    for (unsigned offset = 4; layout->global && !layout->vm_state && offset < 512; offset += 4) {
        probe.layout.vm_state = offset;
        if (lcg_luajit_activity(&probe.layout, scratch) == 'C') {
            lcg_probe_run(scratch, "return function() end", 1);
            bool ran = lcg_probe_call(scratch, 0, 0, &probe, activity_probe_hook, LUA_MASKCOUNT);
            layout->vm_state = ran && probe.saw_interpreter ? offset : 0;
        }
    }
}

struct call_probe {
    struct layout layout;
    unsigned codes, links;
};

static void call_probe_hook(lua_State *L, lua_Debug *event) {
    lua_Debug caller;
    struct call_probe *probe = lcg_probe_data(L);
    lua_getinfo(L, "f", event);
    uintptr_t expected = lua_iscfunction(L, -1)
                             ? (uintptr_t)lua_tocfunction(L, -1)
                             : (uintptr_t)lcg_prototype(&probe->layout, lua_topointer(L, -1));
    probe->codes += lcg_called_code(&probe->layout, L, event) == expected;
    lua_pop(L, 1);
#if LUA_VERSION_NUM >= 502
    probe->links +=
        lua_getstack(L, 1, &caller) &&
        lcg_read_pointer(event->i_ci, probe->layout.previous_call) == (char *)caller.i_ci;
#endif
    (void)caller;
}

static void probe_calls(struct layout *layout, lua_State *scratch) {
    enum { CALLS = 4 };
    lcg_probe_run(scratch, "return function(a, b) a() b() ;(function(...) end)(1) end", 1);
    struct call_probe probe = {.layout = *layout};
    probe.layout.previous_call = 2 * sizeof(void *);
    lua_pushvalue(scratch, 1);
    lua_pushcclosure(scratch, plain_function, 1);
    lua_pushcfunction(scratch, plain_function);
    bool ran = lcg_probe_call(scratch, 2, 0, &probe, call_probe_hook, LUA_MASKCALL);
    layout->called_function = ran && probe.codes == CALLS;
    layout->previous_call = probe.links == CALLS ? probe.layout.previous_call : 0;
}

/* Later versions keep the code of most C functions in the value itself, which has no closure. */
static void probe_native_code(struct layout *layout, lua_State *scratch, bool luajit) {
    unsigned offset = layout->prototype + (luajit ? sizeof(void *) : 0);
    lua_pushnil(scratch);
    lua_pushcclosure(scratch, plain_function, 1);
    if ((uintptr_t)lcg_read_pointer(lua_topointer(scratch, -1), offset) ==
        (uintptr_t)plain_function) {
        layout->native_code = offset;
    }
}

struct thread_probe {
    lua_Alloc allocate;
    void *data;
    struct thread_block block;
    char *first;
};

static void *allocate_zeroes(void *data, void *block, size_t old_size, size_t size) {
    struct thread_probe *probe = data;
    void *made = probe->allocate(probe->data, block, old_size, size);
    if (made && !block && probe->block.allocations++ == 0) {
        probe->first = memset(made, 0, size);
        probe->block.size = (unsigned)size;
    }
    return made;
}

static int new_thread(lua_State *L) {
    struct thread_probe *probe = lua_touserdata(L, 1);
    lua_setallocf(L, allocate_zeroes, probe);
    lua_newthread(L);
    lua_setallocf(L, probe->allocate, probe->data);
    return 1;
}

lua_State *lcg_layout_new_thread(lua_State *scratch, struct thread_block *block) {
    struct thread_probe probe = {0};
    probe.allocate = lua_getallocf(scratch, &probe.data);
    lua_pushcfunction(scratch, new_thread);
    lua_pushlightuserdata(scratch, &probe);
    lua_gc(scratch, LUA_GCSTOP, 0);
    int status = lua_pcall(scratch, 1, 1, 0);
    lua_setallocf(scratch, probe.allocate, probe.data);
    if (status != 0) {
        lua_error(scratch);
    }
    lua_State *thread = lua_tothread(scratch, -1);
    uintptr_t offset = (uintptr_t)thread - (uintptr_t)probe.first;
    probe.block.offset = (unsigned)offset;
    *block = offset < probe.block.size ? probe.block : (struct thread_block){0};
    return thread;
}

struct stack_probe {
    lua_Alloc allocate;
    void *data;
    uintptr_t largest_block;
    size_t largest_size;
};

static void *note_largest(void *data, void *block, size_t old_size, size_t size) {
    struct stack_probe *probe = data;
    void *made = probe->allocate(probe->data, block, old_size, size);
    if (made && size > probe->largest_size) {
        probe->largest_block = (uintptr_t)made;
        probe->largest_size = size;
    }
    return made;
}

static int grow_stack(lua_State *L) {
    enum { SLOTS = 4000 };
    luaL_checkstack(L, SLOTS, NULL);
    return 0;
}

/* Grows the stack, whose block must then pass for the thread's stack, and for no other's. */
static void probe_stack_pointers(struct layout *layout, lua_State *scratch) {
    struct stack_probe probe = {0};
    lua_State *other = lua_newthread(scratch);
    probe.allocate = lua_getallocf(scratch, &probe.data);
    lua_gc(scratch, LUA_GCSTOP, 0);
    lua_setallocf(scratch, note_largest, &probe);
    int status = lcg_protected_call(scratch, grow_stack, NULL);
    lua_setallocf(scratch, probe.allocate, probe.data);
    if (status != 0) {
        lua_error(scratch);
    }
    layout->stack_pointers =
        lcg_thread_points_into(scratch, probe.largest_block, probe.largest_size) &&
        !lcg_thread_points_into(other, probe.largest_block, probe.largest_size);
}

void lcg_layout_probe(struct layout *layout, lua_State *scratch, bool luajit) {
    if (!probe_prototype(layout, scratch)) {
        return;
    }
    unsigned size = layout->narrow ? 4 : sizeof(void *);
    probe_main_thread(layout, scratch, size);
    probe_stack_pointers(layout, scratch);
    if (VM_API == 501) {
        probe_native_code(layout, scratch, luajit);
    }
    if (!luajit) {
        lcg_layout_new_thread(scratch, &layout->thread);
    }
    if (luajit) {
        probe_builtin_number(layout, scratch, size + 2);
        probe_saved_pc(layout, scratch, false);
        if (!layout->saved_pc) {
            probe_saved_pc(layout, scratch, true);
        }
        probe_vm_state(layout, scratch);
    } else if (size == 8) {
        probe_calls(layout, scratch);
    }
}
