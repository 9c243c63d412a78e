/* Hears when the script of a stand-alone interpreter ends in an error. */
#ifndef LCG_MODULE_INTERPRETER_H
#define LCG_MODULE_INTERPRETER_H

#include "vm/compat.h"

/*
 * Wraps the interpreter's message handler, if L is running its script. In any other host, or if
 * that has been done, it does nothing. May raise an error, and run finalizers.
 */
void lcg_watch_interpreter(lua_State *L);

/* The wrapper, which profiles must hide. */
int lcg_on_script_error(lua_State *L);

#endif
