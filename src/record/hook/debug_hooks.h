/* debug.sethook and debug.gethook, as the program would see them with no recorder in the hook. */
#ifndef LCG_RECORD_HOOK_DEBUG_HOOKS_H
#define LCG_RECORD_HOOK_DEBUG_HOOKS_H

#include "record/hook/hooks.h"

/* These call the library's own function, with the arguments of the caller's frame. */
int lcg_hooks_call_sethook(struct hooks *hooks, lua_State *L, lua_CFunction sethook);
int lcg_hooks_call_gethook(struct hooks *hooks, lua_State *L, lua_CFunction gethook);

#endif
