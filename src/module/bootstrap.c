/* Runs the user's own LUA_INIT, and waits for the script with a hook. */
#include "module/bootstrap.h"

#include <stdlib.h>

#include "module/interpreter.h"
#include "os/handover.h"
#include "vm/vm.h"

#define WAIT_KEY "_callgrind.bootstrap"

struct script_wait {
    void (*begin)(lua_State *L, void *data);
    void *data;
    struct hook hook; /* the one that the user's LUA_INIT left */
};

/* Flags such as LuaJIT's -joff call C functions first. */
static void on_call(lua_State *L, lua_Debug *event) {
    lua_getfield(L, LUA_REGISTRYINDEX, WAIT_KEY);
    const struct script_wait *wait = lua_touserdata(L, -1);
    lua_getinfo(L, "f", event);
    bool is_script = !lua_iscfunction(L, -1);
    lua_pop(L, 2);
    if (is_script) {
        lua_sethook(L, wait->hook.function, wait->hook.mask, wait->hook.count);
    }
    if (wait->hook.mask & LUA_MASKCALL) {
        wait->hook.function(L, event);
    }
    if (is_script) {
        lcg_watch_interpreter(L); /* LUA_INIT may have met the host under another handler. */
        wait->begin(L, wait->data);
    }
}

void lcg_await_script(lua_State *L, void (*begin)(lua_State *L, void *data), void *data) {
    struct script_wait *wait = lua_newuserdata(L, sizeof *wait);
    lua_setfield(L, LUA_REGISTRYINDEX, WAIT_KEY);
    *wait = (struct script_wait){
        begin, data, {lua_gethook(L), lua_gethookmask(L), lua_gethookcount(L)}};
    lua_sethook(L, on_call, LUA_MASKCALL, 0);
}

static const char *users_variable(const char *name, bool is_set_aside) {
    return is_set_aside ? lcg_handover_get_saved(name) : getenv(name);
}

void lcg_run_users_init(lua_State *L, bool is_set_aside) {
    char versioned[32];
    snprintf(versioned, sizeof versioned, "=LUA_INIT_%d_%d", VM_API / 100, VM_API % 100);
    const char *name =
        VM_API > 501 && users_variable(versioned + 1, is_set_aside) ? versioned : "=LUA_INIT";
    const char *init = users_variable(name + 1, is_set_aside);
    if (!init) {
        return;
    }
    if (init[0] == '@' ? luaL_loadfile(L, init + 1)
                       : luaL_loadbuffer(L, init, strlen(init), name)) {
        lua_error(L);
    }
    lua_call(L, 0, 0);
}
