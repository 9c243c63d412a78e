/*
 * Ctrl-C in a Lua interpreter. Its handler sets a hook, which removes every hook and raises an
 * error. A script may catch that and go on, so a hook of ours does the same and keeps the
 * recording. The hook of any other host's handler is relayed as it is. Under `exec`, a nudge
 * interrupts a script in the same way, with an errand.
 */
#ifndef LCG_RECORD_HOOK_INTERRUPT_H
#define LCG_RECORD_HOOK_INTERRUPT_H

#include "os/signals.h"
#include "record/hook/hooks.h"

/* NULL unless this is the one main thread that is watched, which is the first to ask. */
interrupt_wrapper *lcg_interrupt_watch(const struct hooks *hooks);
void lcg_interrupt_forget(lua_State *main_thread);

/* For a signal handler: gives the main thread this hook, unless the program has one there. */
void lcg_interrupt_with_errand(const struct hooks *hooks, lua_Hook function);

/* Takes it off a thread, if that still has it. */
void lcg_interrupt_end_errand(lua_State *L, lua_Hook function);

#endif
