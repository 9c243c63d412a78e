/* A full collection restarts a stopped collector on Lua 5.1 and LuaJIT, so it is stopped again. */
#include "vm/collector.h"

bool lcg_may_collect(const struct vm *vm, lua_State *L) {
    return vm->luajit      ? !lcg_luajit_is_in_finalizer(L)
           : VM_API >= 504 ? lcg_heap_size(L) > 0
                           : lcg_hooks_are_allowed(L);
}

int lcg_collect_twice(lua_State *L) {
    lua_gc(L, LUA_GCCOLLECT, 0);
    lua_gc(L, LUA_GCCOLLECT, 0);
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
    int status = lcg_protected_call(L, lcg_collect_twice, NULL);
    if (was_stopped) {
        lua_gc(L, LUA_GCSTOP, 0);
    }
    return status;
}

uint64_t lcg_heap_size(lua_State *L) {
    int kilobytes = lua_gc(L, LUA_GCCOUNT, 0);
    return kilobytes < 0 ? 0 : (uint64_t)kilobytes * 1024 + (uint64_t)lua_gc(L, LUA_GCCOUNTB, 0);
}
