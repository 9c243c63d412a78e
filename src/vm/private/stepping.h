/*
 * What counting by straight runs of bytecode needs: the VM's place in the code, its countdown to
 * the next count event, and a little about each opcode. This knows 64-bit LuaJIT and Lua 5.4.
 * Nothing here may be used unless lcg_stepping_probe has set `proved`.
 */
#ifndef LCG_VM_PRIVATE_STEPPING_H
#define LCG_VM_PRIVATE_STEPPING_H

#include "vm/private/layout.h"

/* In the module for Lua 5.1, only LuaJIT is ever stepped. */
enum { STEPS_LUAJIT = VM_API == 501 };

struct stepping {
    bool proved;
    unsigned countdown; /* in LuaJIT's global state, or in a thread */
    unsigned saved_pc;  /* in LuaJIT's C frame */
    unsigned handler;   /* likewise */
};

enum step_kind {
    STEP_UNKNOWN,
    STEP_SAFE,      /* always goes on to the next */
    STEP_MAY_RAISE, /* goes on, unless it calls a metamethod or raises an error */
    STEP_LAST,      /* jumps or calls; on Lua 5.4 also one that may run a finalizer */
    STEP_TAIL_CALL,
    STEP_RETURN,
};

/* `width` is 2 where the next word is a fallback that is normally skipped. */
enum step_kind lcg_step_kind(const uint32_t *instruction, uint8_t *width);

/* May raise an error in `scratch`. */
void lcg_stepping_probe(struct stepping *stepping, const struct layout *layout, lua_State *scratch);

/* The function that a hook was called for. */
struct callee {
    const void *value;
    const void *prototype; /* NULL for a C function */
    uintptr_t native_code; /* as from lcg_native_code */
};

enum handler { HANDLER_NONE, HANDLER_SET, HANDLER_INHERITED };

/* Lua 5.4: the instruction that a live frame is at. */
ALWAYS_INLINE const uint32_t *lcg_instruction_of_frame(uintptr_t key) {
    enum { CALL_SAVED_PC = 32 };
    /* NOLINTNEXTLINE(performance-no-int-to-ptr) */
    return (const uint32_t *)lcg_read_pointer((const void *)key, CALL_SAVED_PC) - 1;
}

#if LUA_VERSION_NUM == 501

enum { VALUE_SIZE = 8, TAG_IN_VALUE = 6, LUA_FUNCTION_TAG = 0xfb };
enum { THREAD_GLOBAL = 16, THREAD_BASE = 32, FUNCTION_NUMBER = 10, FUNCTION_BYTECODE = 32 };
enum { THREAD_C_FRAME = 80, FUNCTION_ADDRESS = 40, RESUMED_FLAG = 1 };

ALWAYS_INLINE int *lcg_countdown_field(const struct stepping *stepping, lua_State *L) {
    return (int *)(lcg_read_pointer(L, THREAD_GLOBAL) + stepping->countdown);
}

ALWAYS_INLINE struct callee lcg_callee(lua_State *L, const lua_Debug *event) {
    (void)event;
    const char *tagged = lcg_read_pointer(lcg_read_pointer(L, THREAD_BASE) - 2 * VALUE_SIZE, 0);
    /* NOLINTNEXTLINE(performance-no-int-to-ptr) */
    const uint8_t *value = (const uint8_t *)((uintptr_t)tagged << 17 >> 17);
    uint8_t number = value[FUNCTION_NUMBER];
    if (number == 0) {
        return (struct callee){value, lcg_read_pointer(value, FUNCTION_BYTECODE), 0};
    }
    return (struct callee){
        value, NULL, number > 1 ? number : (uintptr_t)lcg_read_pointer(value, FUNCTION_ADDRESS)};
}

/* Where a function's first instruction lies; before it is a header that is not counted. */
ALWAYS_INLINE const uint32_t *lcg_bytecode(const void *prototype, bool vararg) {
    (void)vararg;
    return (const uint32_t *)prototype + 1;
}

/* In a count event: the instruction that is about to run. */
ALWAYS_INLINE const uint32_t *lcg_instruction(const struct stepping *stepping, lua_State *L,
                                              const lua_Debug *event) {
    (void)event;
    const char *frame = lcg_read_pointer(L, THREAD_C_FRAME);
    return (const uint32_t *)lcg_read_pointer(frame - ((uintptr_t)frame & 3), stepping->saved_pc) -
           1;
}

/* In a call event: whether it surely comes from this instruction of the frame with this key. */
ALWAYS_INLINE bool lcg_is_called_from(lua_State *L, const lua_Debug *event, uintptr_t key,
                                      const uint32_t *instruction) {
    (void)event;
    (void)key;
    return lcg_read_pointer(lcg_read_pointer(L, THREAD_BASE) - VALUE_SIZE, 0) ==
           (const char *)(instruction + 1);
}

/*
 * The message handler of the innermost call from C, given how many slots below the running frame
 * lies the one that it called. pcall and xpcall are not such calls.
 */
ALWAYS_INLINE enum handler lcg_handler(const struct stepping *stepping, lua_State *L,
                                       uintptr_t slots) {
    enum { KIND_MASK = 7, KIND_CALL = 1, KIND_VARARG = 3, KIND_PROTECTED_CALL = 5 };
    const char *slot = lcg_read_pointer(L, THREAD_BASE) - (slots + 1) * VALUE_SIZE;
    uintptr_t link = (uintptr_t)lcg_read_pointer(slot, 0);
    if ((link & KIND_MASK) == KIND_VARARG) {
        link = (uintptr_t)lcg_read_pointer(slot - (link - KIND_VARARG), 0);
    }
    const char *frame = lcg_read_pointer(L, THREAD_C_FRAME);
    int32_t handler = 0;
    if ((link & KIND_MASK) == KIND_PROTECTED_CALL && !((uintptr_t)frame & RESUMED_FLAG)) {
        memcpy(&handler, frame - ((uintptr_t)frame & 3) + stepping->handler, 4);
    }
    return (link & KIND_MASK) == KIND_CALL ? HANDLER_INHERITED
           : handler > 0                   ? HANDLER_SET
                                           : HANDLER_NONE;
}

ALWAYS_INLINE bool lcg_thread_has_handler(const struct stepping *stepping, lua_State *L) {
    (void)stepping;
    (void)L;
    return false;
}

#else

enum { VALUE_SIZE = 16, TAG_IN_VALUE = 8, LUA_FUNCTION_TAG = 0x46, LIGHT_FUNCTION_TAG = 0x16 };
enum { THREAD_GLOBAL = 24 };
enum { CLOSURE_BODY = 24, PROTOTYPE_CODE = 64, CALL_PREVIOUS = 16, HANDLER_BEFORE_COUNTDOWN = 20 };

ALWAYS_INLINE int *lcg_countdown_field(const struct stepping *stepping, lua_State *L) {
    return (int *)((char *)L + stepping->countdown);
}

ALWAYS_INLINE struct callee lcg_callee(lua_State *L, const lua_Debug *event) {
    (void)L;
    const char *slot = lcg_read_pointer(event->i_ci, 0), *value = lcg_read_pointer(slot, 0);
    if (slot[TAG_IN_VALUE] == LIGHT_FUNCTION_TAG) {
        return (struct callee){value, NULL, (uintptr_t)value};
    }
    const char *body = lcg_read_pointer(value, CLOSURE_BODY);
    return slot[TAG_IN_VALUE] == LUA_FUNCTION_TAG ? (struct callee){value, body, 0}
                                                  : (struct callee){value, NULL, (uintptr_t)body};
}

ALWAYS_INLINE const uint32_t *lcg_bytecode(const void *prototype, bool vararg) {
    return (const uint32_t *)lcg_read_pointer(prototype, PROTOTYPE_CODE) + vararg;
}

ALWAYS_INLINE const uint32_t *lcg_instruction(const struct stepping *stepping, lua_State *L,
                                              const lua_Debug *event) {
    (void)stepping;
    (void)L;
    return lcg_instruction_of_frame((uintptr_t)event->i_ci);
}

ALWAYS_INLINE bool lcg_is_called_from(lua_State *L, const lua_Debug *event, uintptr_t key,
                                      const uint32_t *instruction) {
    (void)L;
    (void)instruction;
    return (uintptr_t)lcg_read_pointer(event->i_ci, CALL_PREVIOUS) == key;
}

ALWAYS_INLINE enum handler lcg_handler(const struct stepping *stepping, lua_State *L,
                                       uintptr_t slots) {
    (void)stepping;
    (void)slots;
    (void)L;
    return HANDLER_NONE;
}

/* Lua 5.4 keeps the message handler in force in the thread itself. */
ALWAYS_INLINE bool lcg_thread_has_handler(const struct stepping *stepping, lua_State *L) {
    return lcg_read_pointer(L, stepping->countdown - HANDLER_BEFORE_COUNTDOWN) != NULL;
}

#endif

/* One more than the instructions that will run before the next count event. */
ALWAYS_INLINE int lcg_countdown(const struct stepping *stepping, lua_State *L) {
    return *lcg_countdown_field(stepping, L);
}

ALWAYS_INLINE void lcg_set_countdown(const struct stepping *stepping, lua_State *L, int countdown) {
    *lcg_countdown_field(stepping, L) = countdown;
}

/* What all threads of a Lua state share. */
ALWAYS_INLINE const void *lcg_global_state(lua_State *L) {
    return lcg_read_pointer(L, THREAD_GLOBAL);
}

/* lcg_frame_key, for a hook's own frame. */
ALWAYS_INLINE uintptr_t lcg_event_key(const lua_Debug *event) {
    return STEPS_LUAJIT ? (uint16_t)(uintptr_t)event->i_ci : (uintptr_t)event->i_ci;
}

/* The values in the array part of the table at `index`, which stay put while it does not grow. */
static inline const uint8_t *lcg_array_part(lua_State *L, int index) {
    enum { TABLE_ARRAY = 16 };
    const char *array = lcg_read_pointer(lua_topointer(L, index), TABLE_ARRAY);
    return (const uint8_t *)array + (STEPS_LUAJIT ? VALUE_SIZE : 0); /* LuaJIT's begins at 0 */
}

ALWAYS_INLINE bool lcg_holds_lua_function(const uint8_t *array, uint32_t slot) {
    return array[(size_t)slot * VALUE_SIZE + TAG_IN_VALUE] == LUA_FUNCTION_TAG;
}

#endif
