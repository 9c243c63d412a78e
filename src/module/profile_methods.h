/* The methods of a profile object. */
#ifndef LCG_MODULE_PROFILE_METHODS_H
#define LCG_MODULE_PROFILE_METHODS_H

#include "module/profile_object.h"

/* The list ends in a NULL name. */
extern const luaL_Reg lcg_profile_methods[];

#endif
