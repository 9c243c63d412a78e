/* Experiments in a scratch state. Any of these may raise an error there. */
#ifndef LCG_VM_PRIVATE_PROBE_H
#define LCG_VM_PRIVATE_PROBE_H

#include "vm/compat.h"

/* Pushes the compiled source. */
void lcg_probe_load(lua_State *scratch, const char *source);

/* Leaves nothing on the stack but the source's results. */
void lcg_probe_run(lua_State *scratch, const char *source, int results);

/* Does a lua_pcall under a hook, which gets `data` from lcg_probe_data. False after an error. */
bool lcg_probe_call(lua_State *scratch, int arguments, int handler, void *data, lua_Hook hook,
                    int mask);
void *lcg_probe_data(lua_State *scratch);

#endif
