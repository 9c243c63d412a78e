/* The part of stepping.h for Lua 5.1 to 5.5, which differ in little but these offsets. */
#ifndef LCG_VM_PRIVATE_STEPPING_LUA_H
#define LCG_VM_PRIVATE_STEPPING_LUA_H

#include "vm/private/layout.h"

enum { VALUE_SIZE = 16, TAG_IN_VALUE = 8, LIGHT_FUNCTION_TAG = 0x16, C_CLOSURE_TAG = 0x66 };
enum { CALL_PREVIOUS = 16, THREAD_TOP = 16 };

#if LUA_VERSION_NUM == 501
enum { LUA_FUNCTION_TAG = 6, CLOSURE_BODY = 32, CALL_FUNCTION = 8 };
#else
enum { LUA_FUNCTION_TAG = 0x46, CLOSURE_BODY = 24, CALL_FUNCTION = 0 };
#endif

/* HANDLER is where a thread keeps its message handler, counting from its countdown. */
#if LUA_VERSION_NUM == 501
enum { PROTOTYPE_CODE = 24, THREAD_STACK = 64, HANDLER = 68, CALL_SAVED_PC = 24, CALL_BASE = 0 };
#elif LUA_VERSION_NUM == 502
enum { PROTOTYPE_CODE = 24, THREAD_STACK = 56, HANDLER = 40, CALL_SAVED_PC = 56, CALL_BASE = 48 };
#elif LUA_VERSION_NUM == 503
enum { PROTOTYPE_CODE = 56, THREAD_STACK = 56, HANDLER = -16, CALL_SAVED_PC = 40, CALL_BASE = 32 };
#elif LUA_VERSION_NUM == 504
enum { PROTOTYPE_CODE = 64, THREAD_STACK = 48, HANDLER = -20, CALL_SAVED_PC = 32, CALL_BASE = 0 };
#else
enum { PROTOTYPE_CODE = 64, THREAD_STACK = 48, HANDLER = -24, CALL_SAVED_PC = 32, CALL_BASE = 0 };
#endif

/* Lua 5.1 has an array of call records, and keeps the running one's place in the thread. */
enum { L51_SAVED_PC = 48, L51_CALLS = 80, L51_CALL_SIZE = 40, L51_CLOSURE_IS_C = 10 };

ALWAYS_INLINE const char *lcg_lua_call_record(lua_State *L, uintptr_t key) {
    return VM_API == 501 ? lcg_read_pointer(L, L51_CALLS) + key * L51_CALL_SIZE
                         : (const char *)key; /* NOLINT(performance-no-int-to-ptr) */
}

/* The instruction that a frame is at. It must live, and have called something. */
ALWAYS_INLINE const uint32_t *lcg_lua_instruction_of(lua_State *L, uintptr_t key) {
    return (const uint32_t *)lcg_read_pointer(lcg_lua_call_record(L, key), CALL_SAVED_PC) - 1;
}

ALWAYS_INLINE const uint32_t *lcg_lua_instruction(lua_State *L, const lua_Debug *event) {
    return VM_API == 501 ? (const uint32_t *)lcg_read_pointer(L, L51_SAVED_PC) - 1
                         : lcg_lua_instruction_of(L, (uintptr_t)event->i_ci);
}

ALWAYS_INLINE struct callee lcg_lua_callee(lua_State *L, const lua_Debug *event) {
    const char *slot =
        lcg_read_pointer(lcg_lua_call_record(L, (uintptr_t)event->i_ci), CALL_FUNCTION);
    const char *value = lcg_read_pointer(slot, 0);
    if (VM_API > 501 && slot[TAG_IN_VALUE] == LIGHT_FUNCTION_TAG) {
        return (struct callee){value, NULL, (uintptr_t)value};
    }
    const char *body = lcg_read_pointer(value, CLOSURE_BODY);
    bool is_lua = VM_API == 501 ? !value[L51_CLOSURE_IS_C] : slot[TAG_IN_VALUE] == LUA_FUNCTION_TAG;
    return is_lua ? (struct callee){value, body, 0} : (struct callee){value, NULL, (uintptr_t)body};
}

/* From Lua 5.4 on, a vararg function begins with an instruction that no hook sees. */
ALWAYS_INLINE const uint32_t *lcg_lua_bytecode(const void *prototype, bool vararg) {
    return (const uint32_t *)lcg_read_pointer(prototype, PROTOTYPE_CODE) +
           (VM_API >= 504 && vararg);
}

ALWAYS_INLINE uintptr_t lcg_lua_caller_key(const lua_Debug *event) {
    uintptr_t key = (uintptr_t)event->i_ci;
    /* NOLINTNEXTLINE(performance-no-int-to-ptr) */
    return VM_API == 501 ? key - 1 : (uintptr_t)lcg_read_pointer((const char *)key, CALL_PREVIOUS);
}

/*
 * Up to Lua 5.3, in a call event that comes from a tail-call instruction: whether the callee will
 * take over the frame. C does not, nor does a message handler, which lies elsewhere on the stack.
 */
ALWAYS_INLINE bool lcg_lua_is_tail_callee(lua_State *L, const lua_Debug *event,
                                          const uint32_t *instruction) {
    const char *call = lcg_lua_call_record(L, (uintptr_t)event->i_ci);
    const char *base =
        lcg_read_pointer(lcg_lua_call_record(L, lcg_lua_caller_key(event)), CALL_BASE);
    size_t slot = *instruction >> 6 & 0xff;
    return lcg_read_pointer(call, CALL_FUNCTION) == base + slot * VALUE_SIZE &&
           lcg_lua_callee(L, event).prototype;
}

/* Where on its stack a thread has the message handler that is in force, or 0. */
ALWAYS_INLINE uintptr_t lcg_lua_handler_place(lua_State *L, unsigned countdown_offset) {
    size_t offset = (size_t)((ptrdiff_t)countdown_offset + HANDLER);
    return (uintptr_t)lcg_read_pointer(L, offset);
}

/* That handler, as lua_topointer gives it, or NULL. */
ALWAYS_INLINE const void *lcg_lua_handler(lua_State *L, unsigned countdown_offset) {
    uintptr_t place = lcg_lua_handler_place(L, countdown_offset);
    return place ? lcg_read_pointer(lcg_read_pointer(L, THREAD_STACK), place) : NULL;
}

#endif
