/*
 * The minder is a thread that does the chores of exit handlers (at_exit.h) for Lua states that are
 * idle, such as writing a period's file. It uses no Lua, and ends when no state has a chore ahead.
 */
#ifndef LCG_OS_MINDER_H
#define LCG_OS_MINDER_H

#include "base/common.h"

#ifdef _WIN32
#define NO_MINDER_REASON "which the module does not have on Windows"
#else
#define NO_MINDER_REASON "which the system has refused"
#endif

/* To be called after a state has gained a chore. False if there can be no such thread. */
bool lcg_minder_start(void);

#endif
