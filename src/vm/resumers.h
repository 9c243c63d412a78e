/* Lua does not tell who resumed a coroutine. It can be found from the other end. */
#ifndef LCG_VM_RESUMERS_H
#define LCG_VM_RESUMERS_H

#include "vm/anchors.h"

struct resumers {
    lua_State *threads[MAX_HELD_THREADS];
    uint32_t count;
};

/* The threads that wait for L, from the main one (which may be NULL) inwards, and then L. */
void lcg_find_resumers(struct resumers *found, const struct vm *vm, lua_State *main, lua_State *L);

/* For a call event of a C function: its first upvalue, if that is a coroutine. */
lua_State *lcg_wrapped_thread(lua_State *L, lua_Debug *frame);

#endif
