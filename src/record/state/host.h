/* What the host program tells about itself. */
#ifndef LCG_RECORD_STATE_HOST_H
#define LCG_RECORD_STATE_HOST_H

#include "vm/compat.h"

/* These two may raise an error. The text is the caller's, and NULL if it is unknown. */

/* The folder that chunk names are relative to: a LÖVE game's own, or the working folder. */
char *lcg_host_root(lua_State *L);

/* The script, as the interpreter was given it. */
char *lcg_host_command(lua_State *L);

#endif
