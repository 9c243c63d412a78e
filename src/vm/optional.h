/* Functions that only some hosts have. Each is NULL where it is missing. */
#ifndef LCG_VM_OPTIONAL_H
#define LCG_VM_OPTIONAL_H

#include "vm/compat.h"

struct optional {
    void (*open_libraries)(lua_State *L);
    int (*set_jit_mode)(lua_State *L, int index, int mode);
};

struct optional lcg_optional_functions(void);

#endif
