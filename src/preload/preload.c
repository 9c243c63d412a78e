/*
 * The library that `lua-callgrind exec` puts in LD_PRELOAD. It stands in for the two functions that
 * make a Lua state, and then loads the module for that version of Lua. It is in every process of
 * the program, so it knows no Lua header and does nothing until then.
 */
#include <dlfcn.h>
#include <errno.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>

#include "os/handover.h"

typedef void any_function(void);

/* The handle of the loaded object that holds an address, or NULL. */
static void *open_object(const void *address, int flags) {
    Dl_info object;
    return dladdr(address, &object) ? dlopen(object.dli_fname, RTLD_LAZY | RTLD_NOLOAD | flags)
                                    : NULL;
}

static const void *base_of(const void *address) {
    Dl_info object;
    return dladdr(address, &object) ? object.dli_fbase : NULL;
}

/* A plugin may have a Lua of its own, which the program's scope does not show. */
static void *find_original(const char *name, const void *caller) {
    static const char landmark;
    void *handle = open_object(caller, 0), *function = handle ? dlsym(handle, name) : NULL;
    if (handle) {
        dlclose(handle);
    }
    return function && base_of(function) != base_of(&landmark) ? function : dlsym(RTLD_NEXT, name);
}

/* Each is the first version to have that function. LuaJIT has many, and takes the module of 5.1. */
static const char *version_of(void *lua) {
    static const char *const marks[][2] = {
        {"luaJIT_setmode", "5_1"},    {"luaL_openselectedlibs", "5_5"},
        {"lua_setiuservalue", "5_4"}, {"lua_rotate", "5_3"},
        {"lua_pcallk", "5_2"},
    };
    for (size_t at = 0; at < COUNT_OF(marks); at++) {
        if (dlsym(lua, marks[at][0])) {
            return marks[at][1];
        }
    }
    return "5_1";
}

/* Returns why it failed, or NULL. The module takes Lua's functions from the global scope. */
static const char *load_module(const void *original, any_function **meet) {
    const void *first = dlsym(RTLD_DEFAULT, "lua_gettop");
    void *lua =
        !first || base_of(first) == base_of(original) ? open_object(original, RTLD_GLOBAL) : NULL;
    if (!lua) {
        return "the process has another Lua as well";
    }
    char name[64];
    snprintf(name, sizeof name, HANDOVER_PREFIX HANDOVER_MODULE "%s", version_of(lua));
    if (!getenv(name)) {
        return "there is no callgrind.so for its version";
    }
    void *module = dlopen(getenv(name), RTLD_NOW | RTLD_NODELETE);
    *(void **)meet = module ? dlsym(module, "lcg_exec_meet_state") : NULL;
    return *meet ? NULL : dlerror();
}

static void *meet_state(void *state, const void *original) {
    static any_function *_Atomic meet;
    static atomic_flag has_complained = ATOMIC_FLAG_INIT;
    int saved_errno = errno;
    if (state && !meet && getenv(HANDOVER_PREFIX HANDOVER_BOARD)) {
        any_function *found = NULL;
        const char *why_not = load_module(original, &found);
        if (found) {
            meet = found;
        } else if (!atomic_flag_test_and_set(&has_complained)) {
            fprintf(stderr, "lua-callgrind: a Lua state is not profiled: %s\n", why_not);
        }
    }
    if (state && meet) {
        meet();
    }
    dlerror(); /* Leave no error for the host to find. */
    errno = saved_errno;
    return state;
}

EXPORTED void *luaL_newstate(void);

void *luaL_newstate(void) {
    void *(*make)(void);
    void *original = *(void **)&make = find_original("luaL_newstate", __builtin_return_address(0));
    return original ? meet_state(make(), original) : NULL;
}

/* Only Lua 5.5 has the seed. The others ignore it. */
EXPORTED void *lua_newstate(void *allocator, void *data, unsigned seed);

void *lua_newstate(void *allocator, void *data, unsigned seed) {
    void *(*make)(void *, void *, unsigned);
    void *original = *(void **)&make = find_original("lua_newstate", __builtin_return_address(0));
    return original ? meet_state(make(allocator, data, seed), original) : NULL;
}
