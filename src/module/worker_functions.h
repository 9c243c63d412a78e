/* What the integration with LÖVE needs of record/workers.h. */
#ifndef LCG_MODULE_WORKER_FUNCTIONS_H
#define LCG_MODULE_WORKER_FUNCTIONS_H

#include "vm/compat.h"

extern const luaL_Reg lcg_worker_functions[];

#endif
