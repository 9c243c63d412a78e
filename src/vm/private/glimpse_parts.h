/* What the files that take a glimpse have in common. */
#ifndef LCG_VM_PRIVATE_GLIMPSE_PARTS_H
#define LCG_VM_PRIVATE_GLIMPSE_PARTS_H

#include "vm/private/glimpse.h"

struct look {
    struct glimpser *glimpser;
    struct glimpse *glimpse;
    uintptr_t global;
    struct native_frame machine; /* all zeroes on another thread */
    struct stack_bounds stack;   /* of the system's thread that is looked at */
    struct peek peek;
};

static inline uintptr_t lcg_word_at(struct look *look, uintptr_t address) {
    return lcg_peek_word(&look->peek, address);
}

static inline uint8_t lcg_byte_at(struct look *look, uintptr_t address) {
    return (uint8_t)lcg_peek(&look->peek, address, 1);
}

/* glimpse_frames.c */

struct glimpsed_frame {
    uintptr_t record; /* Lua 5.1 to 5.5: that of the call. LuaJIT: the address of its link. */
    uintptr_t key;
    enum { FRAME_NONE, FRAME_UNREADABLE, FRAME_LUA, FRAME_NATIVE } kind;
    uintptr_t function, code;
    uintptr_t saved_pc; /* or 0 */
};

struct glimpsed_frame lcg_top_frame(struct look *look, uintptr_t thread);
struct glimpsed_frame lcg_frame_below(struct look *look, uintptr_t thread,
                                      const struct glimpsed_frame *frame);

/* The thread that a C function has as its first argument, or its first upvalue; or 0. */
uintptr_t lcg_first_thread(struct look *look, const struct glimpsed_frame *frame, bool of_upvalues);

/* glimpse_thread.c: sets `thread` and `resumer`. */
void lcg_find_running_thread(struct look *look);

/* glimpse_trace.c: sets the place in LuaJIT's compiled code. */
void lcg_place_in_trace(struct look *look);

#endif
