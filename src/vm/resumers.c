/* Follows `resume` calls inwards from the main thread, by the coroutines among their values. */
#include "vm/resumers.h"

lua_State *lcg_wrapped_thread(lua_State *L, lua_Debug *frame) {
    int top = lua_gettop(L);
    bool has_upvalue =
        lua_getinfo(L, "f", frame) && lua_iscfunction(L, -1) && lua_getupvalue(L, -1, 1);
    lua_State *thread = has_upvalue ? lua_tothread(L, -1) : NULL;
    lua_settop(L, top);
    return thread;
}

static bool is_next(const struct resumers *found, const struct vm *vm, lua_State *thread) {
    for (uint32_t at = 0; thread && at < found->count; at++) {
        if (found->threads[at] == thread) {
            return false;
        }
    }
    return thread && lcg_vm_is_active(vm, thread);
}

/* A thread that waits for a coroutine has it on its stack, or as the upvalue of a wrap function. */
static lua_State *resumed_by(const struct resumers *found, const struct vm *vm, lua_State *thread) {
    lua_Debug frame;
    lua_State *next = lua_getstack(thread, 0, &frame) ? lcg_wrapped_thread(thread, &frame) : NULL;
    for (int index = 1; !is_next(found, vm, next); index++) {
        if (index > lua_gettop(thread)) {
            return NULL;
        }
        next = lua_tothread(thread, index);
    }
    return next;
}

void lcg_find_resumers(struct resumers *found, const struct vm *vm, lua_State *main, lua_State *L) {
    enum { WORKING_ROOM = 4 };
    found->count = 0;
    for (lua_State *thread = main; thread && thread != L && found->count < MAX_HELD_THREADS - 1 &&
                                   lua_checkstack(thread, WORKING_ROOM);
         thread = resumed_by(found, vm, thread)) {
        found->threads[found->count++] = thread;
    }
    found->threads[found->count++] = L;
}
