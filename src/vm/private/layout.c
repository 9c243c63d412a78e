/* The uses of private fields that are too large to be inline. Each needs its offset proved. */
#include "vm/private/layout.h"

#include "vm/private/luajit_ops.h"

lua_State *lcg_layout_main_thread(const struct layout *layout, lua_State *L) {
    if (!layout->global) {
        return NULL;
    }
    return (lua_State *)(lcg_read_reference(layout, L, layout->global) - layout->main_to_global);
}

bool lcg_replace_native_code(const struct layout *layout, lua_State *L, int index,
                             lua_CFunction code) {
    if (layout->native_code) {
        memcpy((char *)lua_topointer(L, index) + layout->native_code, (const void *)&code,
               sizeof code);
    }
    return layout->native_code;
}

/* Among its first fields, every VM's thread has the stack's start, top and end. */
bool lcg_thread_points_into(lua_State *L, uintptr_t block, size_t size) {
    enum { FIRST = 2, FIELDS = 9 }; /* the words around these hold padding or are not yet set */
    unsigned found = 0;
    for (size_t field = FIRST; field < FIELDS; field++) {
        found += (uintptr_t)lcg_read_pointer(L, field * sizeof(void *)) - block < size;
    }
    return found >= 3;
}

int lcg_luajit_tail_callee(const struct layout *layout, lua_State *L) {
    uint32_t instruction = *lcg_luajit_instruction(layout, L);
    uint8_t op = lcg_luajit_op(instruction, layout->has_old_opcodes),
            slot = instruction >> 8 & 0xff;
    return op == LJ_CALLT || op == LJ_CALLMT ? slot + 1 : 0;
}

enum whence lcg_luajit_whence(const struct layout *layout, lua_State *L, int *line) {
    lua_Debug frame, caller;
    if (!layout->saved_pc || !lua_getstack(L, 0, &frame)) {
        return WHENCE_UNKNOWN;
    }
    lua_getinfo(L, "f", &frame);
    const uint32_t *header = lcg_prototype(layout, lua_topointer(L, -1));
    const uint32_t *next = lcg_luajit_instruction(layout, L);
    lua_pop(L, 1);
    if (next - 1 == header) {
        bool from_lua =
            lua_getstack(L, 1, &caller) && lua_getinfo(L, "S", &caller) && caller.what[0] != 'C';
        return from_lua ? WHENCE_UNKNOWN : WHENCE_C_CALLER;
    }
    uint8_t op = next[-1] & 0xff;
    if (op != LJ_CALL && op != LJ_CALLM && op != LJ_ITERC) {
        return WHENCE_UNKNOWN;
    }
    /* lua_getinfo gives the line of the saved address, so we step that back for a moment. */
    char *c_frame = (char *)lcg_read_pointer(L, layout->c_frame);
    char *saved = c_frame - ((uintptr_t)c_frame & 3) + layout->saved_pc;
    const uint32_t *after = next + 1;
    size_t size = layout->narrow ? 4 : sizeof next;
    memcpy(saved, &next, size);
    lua_getinfo(L, "l", &frame);
    memcpy(saved, &after, size);
    *line = frame.currentline;
    return WHENCE_CALL;
}

int lcg_luajit_activity(const struct layout *layout, lua_State *L) {
    /* A compiled trace has its own number, and the values below these are parts of the compiler. */
    enum { LJ_IN_INTERPRETER = -1, LJ_IN_C = -2, LJ_IN_COLLECTOR = -3, LJ_LEAVING_TRACE = -4 };
    const char *field = (const char *)lcg_global_of(layout, L) + layout->vm_state;
    int32_t activity = *(const volatile int32_t *)field;
    return activity >= 0                                                   ? 'N'
           : activity == LJ_IN_INTERPRETER || activity == LJ_LEAVING_TRACE ? 'I'
           : activity == LJ_IN_C                                           ? 'C'
           : activity == LJ_IN_COLLECTOR                                   ? 'G'
                                                                           : 'J';
}
