/* Follows LuaJIT's place in each frame, to know the line events that it would not have sent. */
#include "vm/line_repeats.h"

void lcg_line_repeats_follow(struct line_repeats *repeats, const struct layout *layout,
                             lua_State *L, const lua_Debug *event) {
    repeats->is_repeat = false;
    if (!layout->saved_pc) {
        return;
    }
    uintptr_t c_frame = (uintptr_t)lcg_read_pointer(L, layout->c_frame);
    while (repeats->count > 0 && repeats->entries[repeats->count - 1].c_frame < c_frame) {
        repeats->count--; /* The C stack grows downwards, so that entry has returned. */
    }
    bool is_known = repeats->count > 0 && repeats->entries[repeats->count - 1].c_frame == c_frame;
    if (!is_known && repeats->count == COUNT_OF(repeats->entries)) {
        return;
    }
    repeats->count += !is_known;
    lua_Debug info;
    info.i_ci = event->i_ci;
    lua_getinfo(L, "l", &info);
    const uint32_t *instruction = lcg_luajit_instruction(layout, L);
    uint32_t top = repeats->count - 1;
    repeats->is_repeat = is_known && repeats->entries[top].instruction + 1 == instruction &&
                         repeats->entries[top].line == info.currentline;
    repeats->entries[top].c_frame = c_frame;
    repeats->entries[top].instruction = instruction;
    repeats->entries[top].line = info.currentline;
}
