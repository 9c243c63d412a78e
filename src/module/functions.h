/* The functions of the Lua module `callgrind`. */
#ifndef LCG_MODULE_FUNCTIONS_H
#define LCG_MODULE_FUNCTIONS_H

#include "vm/compat.h"

/* The list ends in a NULL name. */
extern const luaL_Reg lcg_module_functions[];

#endif
