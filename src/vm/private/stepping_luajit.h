/* The part of stepping.h for LuaJIT with 64-bit references. */
#ifndef LCG_VM_PRIVATE_STEPPING_LUAJIT_H
#define LCG_VM_PRIVATE_STEPPING_LUAJIT_H

#include "vm/private/layout.h"
#include "vm/private/luajit_ops.h"

enum { LJ_SLOT = 8, LJ_TAG_IN_SLOT = 6, LJ_FUNCTION_TAG = 0xfb };
enum { LJ_THREAD_GLOBAL = 16, LJ_THREAD_BASE = 32, LJ_THREAD_C_FRAME = 80 };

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
    enum { FUNCTION_NUMBER = 10, FUNCTION_BYTECODE = 32, FUNCTION_ADDRESS = 40 };
    const char *value =
        lcg_luajit_object(lcg_read_pointer(L, LJ_THREAD_BASE) - (ptrdiff_t)2 * LJ_SLOT);
    uint8_t number = (uint8_t)value[FUNCTION_NUMBER];
    if (number == 0) {
        return (struct callee){value, lcg_read_pointer(value, FUNCTION_BYTECODE), 0};
    }
    return (struct callee){
        value, NULL, number > 1 ? number : (uintptr_t)lcg_read_pointer(value, FUNCTION_ADDRESS)};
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
