/*
 * While LuaJIT reports calls, it announces a line again after each C function that the line calls.
 * This tells those events apart, for a line hook that has not asked for calls.
 */
#ifndef LCG_VM_LINE_REPEATS_H
#define LCG_VM_LINE_REPEATS_H

#include "vm/private/layout.h"

/* LuaJIT remembers the last instruction for each entry into the VM from C. Starts as zeroes. */
struct line_repeats {
    struct {
        uintptr_t c_frame;
        const uint32_t *instruction;
        int line;
    } entries[32];
    uint32_t count;
    bool is_repeat; /* a line event for the latest instruction would be one */
};

/* To be called for the count event of every instruction. */
void lcg_line_repeats_follow(struct line_repeats *repeats, const struct layout *layout,
                             lua_State *L, const lua_Debug *event);

#endif
