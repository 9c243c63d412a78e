/* Finds the optional functions by weak symbols. */
#include "vm/optional.h"

#ifndef _WIN32

/* Weak references, unlike dlsym, also find what a host links statically and does not export. */
#define WEAK extern __attribute__((weak, visibility("default")))

WEAK int luaJIT_setmode(lua_State *L, int index, int mode);
WEAK void luaJIT_profile_start(lua_State *L, const char *mode, profiler_callback *callback,
                               void *data);
WEAK void luaJIT_profile_stop(lua_State *L);
WEAK void *lua_getexdata(lua_State *L);

#if LUA_VERSION_NUM >= 505
WEAK void luaL_openselectedlibs(lua_State *L, int load, int preload);

static void open_all(lua_State *L) {
    luaL_openselectedlibs(L, ~0, 0);
}
#define OPEN_LIBRARIES (luaL_openselectedlibs ? open_all : NULL)
#else
WEAK void luaL_openlibs(lua_State *L);
#define OPEN_LIBRARIES luaL_openlibs
#endif

struct optional lcg_optional_functions(void) {
    return (struct optional){
        .open_libraries = OPEN_LIBRARIES,
        .set_jit_mode = VM_API == 501 ? luaJIT_setmode : NULL,
        .start_profiler = luaJIT_profile_start,
        .stop_profiler = luaJIT_profile_stop,
        .is_openresty = lua_getexdata != NULL,
    };
}

#endif
