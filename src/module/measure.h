/* `callgrind.measure`, which records one call and returns its profile. */
#ifndef LCG_MODULE_MEASURE_H
#define LCG_MODULE_MEASURE_H

#include "vm/compat.h"

int lcg_measure(lua_State *L);

#endif
