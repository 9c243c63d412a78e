/* Reads the options that Lua code gives. */
#ifndef LCG_MODULE_OPTIONS_H
#define LCG_MODULE_OPTIONS_H

#include "record/recording.h"

/* From nothing, a file name or a table at `index`. Raises an error that names what is wrong. */
struct options lcg_read_options(lua_State *L, int index);

#endif
