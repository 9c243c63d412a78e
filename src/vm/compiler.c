/* luaJIT_setmode raises an error in a finalizer, so it is protected, or that is asked first. */
#include "vm/compiler.h"

enum { MODE_ENGINE = 0, MODE_FUNCTION = 2, MODE_ON = 0x100, MODE_FLUSH = 0x200 };

struct jit_request {
    const struct vm *vm;
    bool on;
    struct traces traces;
};

static int ask_jit(lua_State *L) {
    struct jit_request *request = lua_touserdata(L, 1);
    request->vm->originals[ORIGINAL_JIT_STATUS](L);
    request->on = lua_toboolean(L, 1);
    return 0;
}

static int set_jit(lua_State *L) {
    const struct jit_request *request = lua_touserdata(L, 1);
    request->vm->optional.set_jit_mode(L, 0, MODE_ENGINE | (request->on ? MODE_ON : 0));
    return 0;
}

static int request_jit(lua_State *L, lua_CFunction action, struct jit_request *request) {
    int status = lcg_protected_call(L, action, request);
    lua_pop(L, status != 0);
    return status;
}

bool lcg_jit_ask(const struct vm *vm, lua_State *L, bool *on) {
    struct jit_request request = {.vm = vm};
    bool ok =
        !vm->originals[ORIGINAL_JIT_STATUS] || request_jit(L, ask_jit, &request) != LUA_ERRMEM;
    *on = request.on;
    return ok;
}

const char *lcg_jit_set(const struct vm *vm, lua_State *L, bool on) {
    struct jit_request request = {.vm = vm, .on = on};
    int status = vm->luajit ? request_jit(L, set_jit, &request) : 0;
    return status == 0            ? NULL
           : status == LUA_ERRMEM ? OUT_OF_MEMORY
                                  : "LuaJIT cannot turn its compiler off inside a finalizer";
}

static int flush_all(lua_State *L) {
    const struct jit_request *request = lua_touserdata(L, 1);
    request->vm->optional.set_jit_mode(L, 0, MODE_ENGINE | MODE_FLUSH);
    return 0;
}

bool lcg_jit_flush_all(const struct vm *vm, lua_State *L) {
    return request_jit(L, flush_all, &(struct jit_request){.vm = vm}) == 0;
}

bool lcg_jit_flush_function(const struct vm *vm, lua_State *L) {
    return !lcg_luajit_is_in_finalizer(L) &&
           vm->optional.set_jit_mode(L, -1, MODE_FUNCTION | MODE_FLUSH);
}

static int study(lua_State *scratch) {
    struct jit_request *request = lua_touserdata(scratch, 1);
    request->vm->optional.open_libraries(scratch);
    lcg_traces_probe(&request->traces, scratch);
    return 0;
}

struct traces lcg_jit_study(const struct vm *vm) {
    struct jit_request request = {.vm = vm};
    lua_State *scratch =
        vm->stepping.proved && vm->optional.open_libraries ? luaL_newstate() : NULL;
    if (scratch) {
        request_jit(scratch, study, &request);
        lua_close(scratch);
    }
    return request.traces;
}
