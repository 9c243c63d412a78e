/*
 * Ctrl-C in a Lua interpreter. Its handler sets a hook, which removes every hook and raises an
 * error. A script may catch that and go on, so a hook of ours does the same and keeps the
 * recording.
 */
#ifndef LCG_RECORD_INTERRUPT_H
#define LCG_RECORD_INTERRUPT_H

#include "os/signals.h"
#include "vm/vm.h"

/* NULL unless this is the one main thread that is watched, which is the first to ask. */
interrupt_wrapper *lcg_interrupt_watch(const struct vm *vm, lua_State *main_thread);
void lcg_interrupt_forget(lua_State *main_thread);

#endif
