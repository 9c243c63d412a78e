/* A full collection restarts a stopped collector on Lua 5.1 and LuaJIT, so it is stopped again. */
#include "vm/collector.h"

bool lcg_may_collect(const struct vm *vm, lua_State *L) {
    if (VM_API < 504 && !lcg_hook_fields_proved()) {
        return true;
    }
    return vm->luajit      ? !lcg_luajit_is_in_finalizer(L)
           : VM_API >= 504 ? lcg_heap_size(L) > 0
                           : lcg_hooks_are_allowed(L);
}

/*
 * What a finalizer has had is freed by the second collection. Each one also halves the VM's table
 * of strings and its buffers if they are too large, which a later profile would show as shrinkage.
 */
int lcg_collect_fully(lua_State *L) {
    enum { MOST_ROUNDS = 32, SETTLED_PART = 256 };
    lua_gc(L, LUA_GCCOLLECT, 0);
    uint64_t before = UINT64_MAX, size = lcg_heap_size(L);
    for (int round = 0; round < MOST_ROUNDS && size + size / SETTLED_PART < before; round++) {
        lua_gc(L, LUA_GCCOLLECT, 0);
        before = size;
        size = lcg_heap_size(L);
    }
    return 0;
}

static bool would_restart(const struct vm *vm, lua_State *L) {
    enum { LUAJIT_IS_RUNNING = 9, L51_THRESHOLD = 112 };
    return VM_API == 501 &&
           (vm->luajit ? lua_gc(L, LUAJIT_IS_RUNNING, 0) == 0
                       : (uintptr_t)lcg_read_pointer(lcg_usual_global_of(L), L51_THRESHOLD) >
                             UINTPTR_MAX / 2);
}

int lcg_collect(const struct vm *vm, lua_State *L) {
    bool was_stopped = would_restart(vm, L);
    int status = lcg_protected_call(L, lcg_collect_fully, NULL);
    if (was_stopped) {
        lua_gc(L, LUA_GCSTOP, 0);
    }
    return status;
}

uint64_t lcg_heap_size(lua_State *L) {
    int kilobytes = lua_gc(L, LUA_GCCOUNT, 0);
    return kilobytes < 0 ? 0 : (uint64_t)kilobytes * 1024 + (uint64_t)lua_gc(L, LUA_GCCOUNTB, 0);
}
