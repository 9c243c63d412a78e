/* Finds the optional functions in the loaded DLL of Lua, as Windows has no weak symbols. */
#include "vm/optional.h"

#ifdef _WIN32

#include <lualib.h>

#define WIN32_LEAN_AND_MEAN
#include <windows.h>

/* A DLL has no weak imports. This one is linked to Lua's, which therefore has this name. */
#define FIND(type, name)                                                                           \
    ((type)(void (*)(void))GetProcAddress(GetModuleHandleW(L"lua51.dll"), name))

struct optional lcg_optional_functions(void) {
    struct optional found = {.open_libraries = luaL_openlibs};
    if (VM_API == 501) {
        found.set_jit_mode = FIND(__typeof__(found.set_jit_mode), "luaJIT_setmode");
        found.start_profiler = FIND(__typeof__(found.start_profiler), "luaJIT_profile_start");
        found.stop_profiler = FIND(__typeof__(found.stop_profiler), "luaJIT_profile_stop");
    }
    return found;
}

#endif
