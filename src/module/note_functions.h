/* `frame`, `mark`, `counter` and `label`. They may stay in shipped code. */
#ifndef LCG_MODULE_NOTE_FUNCTIONS_H
#define LCG_MODULE_NOTE_FUNCTIONS_H

#include "vm/compat.h"

extern const luaL_Reg lcg_note_functions[];

#endif
