/*
 * Has the exit handlers of at_exit.h run before a signal ends the process. Only signals for which
 * the host has no handler are caught, and the process still ends by that signal.
 */
#ifndef LCG_OS_SIGNALS_H
#define LCG_OS_SIGNALS_H

#include "base/common.h"

/* Called in the place of an interpreter's handler of SIGINT, which on Windows is NULL. */
typedef void interrupt_wrapper(void (*handler)(int), int number);

/* What one Lua state wants. Starts as zeroes. */
struct signal_claim {
    bool has_unwritten;
    interrupt_wrapper *wrapper;
};

/* Changes a claim. Signals are caught while any state has one, and are then given back. */
void lcg_signals_claim(struct signal_claim *claim, struct signal_claim wanted);

/*
 * Catches again what a host has reset to the default, as an interpreter does between its chunks.
 * Unless it is `urgent`, this does nothing more often than every 10 ms.
 */
void lcg_signals_renew(bool urgent);

/* For a hook that is outside every gate: if a signal has asked for the end, this is where it is. */
void lcg_signals_at_safe_point(void);

/* Whether a signal has asked for the end. */
bool lcg_signals_are_ending(void);

/* Makes the host see the default in place of our handlers. SDL sets its own only over that. */
void lcg_signals_hide(void);

/* Tells that the process is a child of `lua-callgrind run` or `exec`, which passes signals on. */
void lcg_signals_note_run(void);

#endif
