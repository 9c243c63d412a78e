/* Functions that only some hosts have. Each is NULL where it is missing. */
#ifndef LCG_VM_OPTIONAL_H
#define LCG_VM_OPTIONAL_H

#include "vm/compat.h"

typedef void profiler_callback(void *data, lua_State *L, int samples, int state);

struct optional {
    void (*open_libraries)(lua_State *L);
    int (*set_jit_mode)(lua_State *L, int index, int mode);
    void (*start_profiler)(lua_State *L, const char *mode, profiler_callback *callback, void *data);
    void (*stop_profiler)(lua_State *L);
    bool is_openresty; /* its fork of LuaJIT */
};

struct optional lcg_optional_functions(void);

#endif
