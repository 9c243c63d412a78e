/* What the Lua code for LÖVE may call to limit a trace, and to read parts of a recording. */
#ifndef LCG_MODULE_FRAME_FUNCTIONS_H
#define LCG_MODULE_FRAME_FUNCTIONS_H

#include "vm/compat.h"

/* The list ends in a NULL name. */
extern const luaL_Reg lcg_frame_functions[];

#endif
