/*
 * Our handler takes the place of the program's, and calls it.
 *
 * To tell a handler of an abort, an older LuaJIT looks for a Lua frame, and crashes if there is
 * none. That is so after the outermost Lua function has tail-called C, or after an error has gone
 * straight to the host, which then calls a C function. Where either could happen, a *guard* follows
 * each instruction of the trace, and keeps our handler away for as long as it must.
 */
#include "vm/trace_events.h"

#include <stdlib.h>

#include "vm/private/luajit_catchers.h"
#include "vm/resumers.h"

/* In the table of handlers. jit.attach(f) removes f from any key, and so from the last too. */
enum {
    KEY_OF_TRACES = (int)(0xb2d91467U << 3),
    KEY_OF_INSTRUCTIONS = (int)(0x9284bf4fU << 3),
    KEY_OF_PROGRAMS_HANDLER = 1,
};

/* Both handlers have the first two. */
enum { UPVALUE_HANDLERS = 1, UPVALUE_OTHER, UPVALUE_FIRST_NAME };

/* It is the same for every Lua state. */
static _Atomic(const struct trace_listener *) listener;

bool lcg_has_trace_events(const struct vm *vm) {
    return vm->luajit && vm->knows_bytecode && lcg_luajit_has_dispatch_mode();
}

static bool holds(lua_State *L, int handlers, int key, lua_CFunction handler) {
    lua_rawgeti(L, handlers, key);
    bool is_held = handler ? lua_tocfunction(L, -1) == handler : lua_isfunction(L, -1);
    lua_pop(L, 1);
    return is_held;
}

/* Pops the handler. False stands for none, so that the key stays and this never allocates. */
static void set_handler(lua_State *L, int handlers, int key) {
    if (!lua_isfunction(L, -1)) {
        lua_pop(L, 1);
        lua_pushboolean(L, false);
    }
    lua_rawseti(L, handlers, key);
    lcg_luajit_forget_handlers(L);
}

static void remove_guard(lua_State *L, int handlers) {
    if (holds(L, handlers, KEY_OF_INSTRUCTIONS, lcg_on_recorded_instruction)) {
        lua_pushnil(L);
        set_handler(L, handlers, KEY_OF_INSTRUCTIONS);
    }
}

/* NULL if the thread has none. A newer LuaJIT runs its handlers on a thread of their own. */
static const void *outermost_prototype(lua_State *L) {
    const void *closure = NULL;
    lua_Debug frame;
    for (bool more = lua_getstack(L, 0, &frame); more; more = lcg_luajit_step_out(L, &frame)) {
        lua_getinfo(L, "f", &frame);
        closure = lua_iscfunction(L, -1) ? closure : lua_topointer(L, -1);
        lua_pop(L, 1);
    }
    return closure ? lcg_read_pointer(closure, LJ_FUNCTION_BYTECODE) : NULL;
}

/* OpenResty's fork never had the fault. A rolling release is numbered by its time. */
static bool needs_lua_frame(const struct vm *vm) {
    const long long first_without_fault = 1695255316;
    return !vm->optional.is_openresty &&
           strtoll(vm->name + strlen("LuaJIT 2.1."), NULL, 10) < first_without_fault;
}

static bool is_in_plain_resume(const struct vm *vm, lua_State *thread) {
    uintptr_t code = lcg_luajit_callee(thread).native_code;
    return outermost_prototype(thread) &&
           lcg_native_builtin(&vm->builtins, code).role == ROLE_RESUME;
}

/* An error leaves its abort to be told at the next instruction or call, wherever that is. */
static bool errors_meet_lua(const struct vm *vm, lua_State *L) {
    enum error_route route = lcg_luajit_error_route(L);
    struct resumers resumers = {.count = 1};
    if (route == ERROR_ENDS_THREAD) {
        lcg_find_resumers(&resumers, vm, lcg_vm_main_thread(vm, L), L);
    }
    for (uint32_t at = resumers.count - 1; route == ERROR_ENDS_THREAD && at-- > 0;) {
        lua_State *resumer = resumers.threads[at];
        route = !lcg_vm_is_active(vm, resumer)    ? ERROR_REACHES_HOST
                : is_in_plain_resume(vm, resumer) ? ERROR_MEETS_LUA
                                                  : lcg_luajit_error_route(resumer);
    }
    return route == ERROR_MEETS_LUA;
}

static bool needs_guard(const struct vm *vm, lua_State *L) {
    const void *prototype = vm && needs_lua_frame(vm) ? outermost_prototype(L) : NULL;
    struct code_range code = prototype ? lcg_code_of(true, prototype) : (struct code_range){0};
    for (; code.start < code.end && !lcg_luajit_is_tail_call(code.start); code.start++) {
    }
    return code.start < code.end || (prototype && !errors_meet_lua(vm, L));
}

/* Its arguments are the trace, the function and more. */
int lcg_on_recorded_instruction(lua_State *L) {
    const int handlers = lua_upvalueindex(UPVALUE_HANDLERS);
    const struct vm *vm = listener->find_vm(L);
    listener->on_instruction(L);
    bool is_safe = vm && (!needs_lua_frame(vm) || errors_meet_lua(vm, L));
    if (is_safe == holds(L, handlers, KEY_OF_TRACES, lcg_on_trace_event)) {
        return 0;
    }
    lua_settop(L, 0);
    if (is_safe) {
        lua_pushvalue(L, lua_upvalueindex(UPVALUE_OTHER));
    } else {
        listener->on_event(L);
        lua_rawgeti(L, handlers, KEY_OF_PROGRAMS_HANDLER);
    }
    set_handler(L, handlers, KEY_OF_TRACES);
    return 0;
}

/* Where the program follows instructions itself, there is no guard to bring us back. */
static void follow_instructions(lua_State *L, int handlers) {
    bool is_taken = holds(L, handlers, KEY_OF_INSTRUCTIONS, NULL) &&
                    !holds(L, handlers, KEY_OF_INSTRUCTIONS, lcg_on_recorded_instruction);
    bool is_unsafe = needs_guard(listener->find_vm(L), L);
    if (is_taken && is_unsafe) {
        lua_rawgeti(L, handlers, KEY_OF_PROGRAMS_HANDLER);
        set_handler(L, handlers, KEY_OF_TRACES);
    } else if (!is_taken && (is_unsafe || listener->wants_instructions(L))) {
        lua_pushvalue(L, lua_upvalueindex(UPVALUE_OTHER));
        set_handler(L, handlers, KEY_OF_INSTRUCTIONS);
    }
}

int lcg_on_trace_event(lua_State *L) {
    const int handlers = lua_upvalueindex(UPVALUE_HANDLERS);
    listener->on_event(L);
    if (!lua_rawequal(L, 1, lua_upvalueindex(UPVALUE_FIRST_NAME))) {
        remove_guard(L, handlers);
    } else {
        follow_instructions(L, handlers);
    }
    lua_rawgeti(L, handlers, KEY_OF_PROGRAMS_HANDLER);
    if (lua_isfunction(L, -1)) {
        lua_insert(L, 1);
        lua_call(L, lua_gettop(L) - 1, 0);
    }
    return 0;
}

/* The names of the events are kept alive, or LuaJIT would have to make them when memory is short.
 */
void lcg_trace_events_prepare(lua_State *helper, lua_State *L,
                              const struct trace_listener *new_listener) {
    static const char *const names[] = {"start", "stop", "abort", "flush"};
    listener = new_listener;
    luaL_checkstack(L, COUNT_OF(names) + 4, NULL);
    lua_getfield(L, LUA_REGISTRYINDEX, "_VMEVENTS");
    if (!lua_istable(L, -1)) {
        lua_pop(L, 1);
        lua_newtable(L);
        lua_pushvalue(L, -1);
        lua_setfield(L, LUA_REGISTRYINDEX, "_VMEVENTS");
    }
    lua_pushvalue(L, -1);
    lua_pushnil(L);
    lua_pushcclosure(L, lcg_on_recorded_instruction, UPVALUE_OTHER);
    for (size_t at = 0; at < COUNT_OF(names); at++) {
        lua_pushstring(L, names[at]);
    }
    lua_pushcclosure(L, lcg_on_trace_event, UPVALUE_OTHER + COUNT_OF(names));
    lua_getupvalue(L, -1, UPVALUE_OTHER);
    lua_pushvalue(L, -2);
    lua_setupvalue(L, -2, UPVALUE_OTHER);
    lua_pop(L, 1);
    lua_xmove(L, helper, 1);
    lua_replace(helper, ANCHOR_JIT_HANDLER);
}

/* Pushes our handler, and then the table of handlers, whose index it returns. */
static int push_handlers(lua_State *helper, lua_State *L) {
    lua_pushvalue(helper, ANCHOR_JIT_HANDLER);
    lua_xmove(helper, L, 1);
    lua_getupvalue(L, -1, UPVALUE_HANDLERS);
    return lua_gettop(L);
}

static int attach(lua_State *L) {
    int handlers = push_handlers(lua_touserdata(L, 1), L);
    lua_rawgeti(L, handlers, KEY_OF_INSTRUCTIONS);
    set_handler(L, handlers, KEY_OF_INSTRUCTIONS);
    if (!holds(L, handlers, KEY_OF_TRACES, lcg_on_trace_event)) {
        lua_rawgeti(L, handlers, KEY_OF_TRACES);
        set_handler(L, handlers, KEY_OF_PROGRAMS_HANDLER);
        lua_pushvalue(L, handlers - 1);
        set_handler(L, handlers, KEY_OF_TRACES);
    }
    return 0;
}

bool lcg_trace_events_attach(lua_State *helper, lua_State *L) {
    int status = lcg_protected_call(L, attach, helper);
    lua_pop(L, status != 0);
    return status == 0;
}

void lcg_trace_events_detach(lua_State *helper, lua_State *L) {
    int handlers = push_handlers(helper, L);
    remove_guard(L, handlers);
    lua_rawgeti(L, handlers, KEY_OF_PROGRAMS_HANDLER);
    if (lua_isfunction(L, -1)) {
        lua_pushnil(L);
        set_handler(L, handlers, KEY_OF_PROGRAMS_HANDLER);
    }
    set_handler(L, handlers, KEY_OF_TRACES);
    lua_pop(L, 2);
}
