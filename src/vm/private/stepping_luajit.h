/* The part of stepping.h for LuaJIT with 64-bit references. */
#ifndef LCG_VM_PRIVATE_STEPPING_LUAJIT_H
#define LCG_VM_PRIVATE_STEPPING_LUAJIT_H

#include "vm/private/layout.h"
#include "vm/private/luajit_ops.h"

enum { LJ_SLOT = 8, LJ_TAG_IN_SLOT = 6, LJ_FUNCTION_TAG = 0xfb, LJ_FUNCTION_TYPE = 0x1fff7 };
enum { LJ_THREAD_GLOBAL = 16, LJ_THREAD_BASE = 32, LJ_THREAD_STACK = 56, LJ_THREAD_C_FRAME = 80 };
enum { LJ_THREAD_TOP = 40 };
enum { LJ_FUNCTION_NUMBER = 10, LJ_FUNCTION_BYTECODE = 32, LJ_FUNCTION_ADDRESS = 40 };
enum { LJ_TYPE_IN_OBJECT = 9, LJ_THREAD_OBJECT = 6, LJ_TRACE_OBJECT = 9 };

/* A prototype lies just before its bytecode. */
enum { LJ_PROTOTYPE_SIZE = 104, LJ_CODE_SIZE = 12, LJ_CONSTANTS = 32 };

/* In a trace: its own number, and then that of the trace which is stitched to it. */
enum { LJ_TRACE_NUMBERS = 104 };

/* The lowest bits of a frame's link. With the lowest two clear, it is an address in the caller. */
enum {
    LJ_FRAME_BITS = 7,
    LJ_FRAME_C = 1,
    LJ_FRAME_CONTINUES,
    LJ_FRAME_VARARG,
    LJ_FRAME_PCALL_C = 5
};

/* The object that a slot of the stack refers to. */
ALWAYS_INLINE char *lcg_luajit_object(const char *slot) {
    /* NOLINTNEXTLINE(performance-no-int-to-ptr) */
    return (char *)((uintptr_t)lcg_read_pointer(slot, 0) << 17 >> 17);
}

ALWAYS_INLINE struct callee lcg_luajit_callee(lua_State *L) {
    const char *value =
        lcg_luajit_object(lcg_read_pointer(L, LJ_THREAD_BASE) - (ptrdiff_t)2 * LJ_SLOT);
    uint8_t number = (uint8_t)value[LJ_FUNCTION_NUMBER];
    if (number == 0) {
        return (struct callee){value, lcg_read_pointer(value, LJ_FUNCTION_BYTECODE), 0};
    }
    return (struct callee){
        value, NULL, number > 1 ? number : (uintptr_t)lcg_read_pointer(value, LJ_FUNCTION_ADDRESS)};
}

/* Takes and gives the address of a frame's link. */
static inline const char *lcg_luajit_frame_below(const char *frame) {
    const char *link = lcg_read_pointer(frame, 0);
    if ((uintptr_t)link & 3) {
        return frame - ((uintptr_t)link & ~(uintptr_t)LJ_FRAME_BITS);
    }
    uint32_t call = ((const uint32_t *)link)[-1];
    return frame - (ptrdiff_t)(2 + (call >> 8 & 0xff)) * LJ_SLOT;
}

/*
 * Moves the private part of a lua_Debug to the caller, as lua_getstack would set it: the frame's
 * slot, and above that the distance to the next. A vararg function has a second frame to pass over.
 */
static inline bool lcg_luajit_step_out(lua_State *L, lua_Debug *debug) {
    int *place = (int *)&debug->i_ci;
    const char *stack = lcg_read_pointer(L, LJ_THREAD_STACK);
    const char *above = stack + (ptrdiff_t)(*place & 0xffff) * LJ_SLOT;
    for (const char *frame; (frame = lcg_luajit_frame_below(above)) > stack + LJ_SLOT;
         above = frame) {
        bool is_second = ((uintptr_t)lcg_read_pointer(above, 0) & LJ_FRAME_BITS) == LJ_FRAME_VARARG;
        bool is_dummy = lcg_luajit_object(frame - LJ_SLOT) == (const char *)L;
        if (!is_second && !is_dummy) {
            *place = (int)((uint32_t)((above - frame) / LJ_SLOT) << 16 |
                           (uint32_t)((frame - stack) / LJ_SLOT));
            return true;
        }
    }
    return false;
}

/* Of the innermost call from C. Its address carries flags. */
ALWAYS_INLINE const char *lcg_luajit_c_frame(lua_State *L) {
    const char *frame = lcg_read_pointer(L, LJ_THREAD_C_FRAME);
    return frame - ((uintptr_t)frame & 3);
}

/* Of the frame that lies so many slots below the running one. */
ALWAYS_INLINE uintptr_t lcg_luajit_frame_link(lua_State *L, uintptr_t slots) {
    return (uintptr_t)lcg_read_pointer(lcg_read_pointer(L, LJ_THREAD_BASE) - (slots + 1) * LJ_SLOT,
                                       0);
}

/*
 * In a call event: whether this instruction made the call, plainly or of a metamethod. Not so for a
 * concatenation, which has more to do after its metamethod.
 */
ALWAYS_INLINE bool lcg_luajit_is_called_by(lua_State *L, const uint32_t *instruction) {
    uintptr_t link = lcg_luajit_frame_link(L, 0), next = (uintptr_t)(instruction + 1);
    return link == next || ((link & LJ_FRAME_BITS) == LJ_FRAME_CONTINUES &&
                            (*instruction & 0xff) != LJ_CAT && lcg_luajit_frame_link(L, 2) == next);
}

enum handler { HANDLER_NONE, HANDLER_SET, HANDLER_INHERITED };

/*
 * The message handler of the innermost call from C, given how many slots below the running frame
 * lies the one that it called. pcall and xpcall are not such calls.
 */
ALWAYS_INLINE enum handler lcg_luajit_handler(lua_State *L, unsigned offset, uintptr_t slots) {
    enum { RESUMED_FLAG = 1 };
    uintptr_t link = lcg_luajit_frame_link(L, slots);
    if ((link & LJ_FRAME_BITS) == LJ_FRAME_VARARG) {
        link = lcg_luajit_frame_link(L, slots + link / LJ_SLOT);
    }
    int32_t handler = 0;
    if ((link & LJ_FRAME_BITS) == LJ_FRAME_PCALL_C &&
        !((uintptr_t)lcg_read_pointer(L, LJ_THREAD_C_FRAME) & RESUMED_FLAG)) {
        memcpy(&handler, lcg_luajit_c_frame(L) + offset, sizeof handler);
    }
    return (link & LJ_FRAME_BITS) == LJ_FRAME_C ? HANDLER_INHERITED
           : handler > 0                        ? HANDLER_SET
                                                : HANDLER_NONE;
}

#endif
