/*
 * What counting by straight runs of bytecode needs: the VM's place in the code, its countdown to
 * the next count event, and a little about each opcode. This knows 64-bit LuaJIT and Lua 5.1 to
 * 5.5. Nothing here may be used unless lcg_stepping_probe has set `proved`.
 *
 * One module serves LuaJIT and Lua 5.1, so most functions are told which it is. A hook passes a
 * constant, and then pays nothing for the other.
 */
#ifndef LCG_VM_PRIVATE_STEPPING_H
#define LCG_VM_PRIVATE_STEPPING_H

#include "vm/private/stepping_lua.h"
#include "vm/private/stepping_luajit.h"

struct stepping {
    bool proved, luajit;
    unsigned countdown; /* in LuaJIT's global state, or in a thread */
    unsigned saved_pc;  /* in LuaJIT's C frame */
    unsigned handler;   /* likewise */
    unsigned array;     /* in a table */
};

enum step_kind {
    STEP_UNKNOWN,
    STEP_SAFE,      /* always goes on to the next */
    STEP_MAY_RAISE, /* goes on, unless it calls a metamethod or raises an error */
    STEP_CALL,      /* goes on to the next when the callee returns */
    STEP_LAST,      /* jumps; on Lua 5.1 to 5.5 also one that may run a finalizer */
    STEP_TAIL_CALL,
    STEP_RETURN,
};

/* `width` is 2 where the next word is a fallback that is normally skipped. */
enum step_kind lcg_step_kind(bool luajit, const uint32_t *instruction, uint8_t *width);

/* Where an instruction of LuaJIT's may jump to, or NULL. */
const uint32_t *lcg_luajit_jump_target(const uint32_t *instruction);

/* Needs the hook's fields to be proved. May raise an error in `scratch`. */
void lcg_stepping_probe(struct stepping *stepping, const struct layout *layout, lua_State *scratch,
                        bool luajit);

/* What all threads of a Lua state share. */
ALWAYS_INLINE const char *lcg_global_state(bool luajit, lua_State *L) {
    return lcg_read_pointer(L, luajit ? LJ_THREAD_GLOBAL : USUAL_GLOBAL);
}

/* It holds one more than the instructions that will run before the next count event. */
ALWAYS_INLINE int *lcg_countdown(bool luajit, const struct stepping *stepping, lua_State *L) {
    return (int *)((luajit ? lcg_global_state(true, L) : (char *)L) + stepping->countdown);
}

ALWAYS_INLINE const char *lcg_stack_of(bool luajit, lua_State *L) {
    return lcg_read_pointer(L, luajit ? LJ_THREAD_STACK : THREAD_STACK);
}

/* In bytes, up to the top. */
ALWAYS_INLINE size_t lcg_stack_in_use(bool luajit, lua_State *L) {
    return (size_t)(lcg_read_pointer(L, luajit ? LJ_THREAD_TOP : THREAD_TOP) -
                    lcg_stack_of(luajit, L));
}

/* Those that a stack's block has beyond its size. */
ALWAYS_INLINE size_t lcg_spare_slots(bool luajit) {
    return luajit ? 8 : VM_API == 501 ? 6 : 5;
}

/* lcg_frame_key, with no look at the VM's description. */
ALWAYS_INLINE uintptr_t lcg_event_key(bool luajit, const lua_Debug *event) {
    return luajit ? (uint16_t)(uintptr_t)event->i_ci : (uintptr_t)event->i_ci;
}

/* The function that a hook was called for. */
ALWAYS_INLINE struct callee lcg_callee(bool luajit, lua_State *L, const lua_Debug *event) {
    return luajit ? lcg_luajit_callee(L) : lcg_lua_callee(L, event);
}

/* Where the first instruction that is counted lies. */
ALWAYS_INLINE const uint32_t *lcg_bytecode(bool luajit, const void *prototype, bool vararg) {
    return luajit ? (const uint32_t *)prototype + 1 : lcg_lua_bytecode(prototype, vararg);
}

/* In a count event: the instruction that is about to run. */
ALWAYS_INLINE const uint32_t *lcg_instruction(bool luajit, const struct stepping *stepping,
                                              lua_State *L, const lua_Debug *event) {
    return luajit
               ? (const uint32_t *)lcg_read_pointer(lcg_luajit_c_frame(L), stepping->saved_pc) - 1
               : lcg_lua_instruction(L, event);
}

/* In a call event: the key of the caller's frame. On LuaJIT only a C function's, and else 0. */
ALWAYS_INLINE uintptr_t lcg_caller_key(bool luajit, lua_State *L, const lua_Debug *event) {
    if (!luajit) {
        return lcg_lua_caller_key(event);
    }
    uintptr_t link = lcg_luajit_frame_link(L, 0);
    return (link & LJ_FRAME_BITS) == LJ_FRAME_C ? lcg_event_key(true, event) - link / LJ_SLOT : 0;
}

/* The types of the values in a table's array part, which stay put while it does not grow. */
struct array_tags {
    const uint8_t *first;
    uint8_t stride, lua_function;
};

static inline struct array_tags lcg_array_tags(const struct stepping *stepping, lua_State *L,
                                               int index) {
    bool luajit = stepping->luajit;
    const uint8_t *array =
        (const uint8_t *)lcg_read_pointer(lua_topointer(L, index), stepping->array);
    /* LuaJIT's array begins at 0, and Lua 5.5 keeps the tags apart from the values. */
    return luajit ? (struct array_tags){array + LJ_SLOT + LJ_TAG_IN_SLOT, LJ_SLOT, LJ_FUNCTION_TAG}
           : VM_API >= 505
               ? (struct array_tags){array + sizeof(unsigned), 1, LUA_FUNCTION_TAG}
               : (struct array_tags){array + TAG_IN_VALUE, VALUE_SIZE, LUA_FUNCTION_TAG};
}

ALWAYS_INLINE bool lcg_holds_lua_function(const struct array_tags *tags, uint32_t slot) {
    return tags->first[(size_t)slot * tags->stride] == tags->lua_function;
}

#endif
