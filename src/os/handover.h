/*
 * What `lua-callgrind run` and `exec` tell the module in the program that they start. It travels in
 * environment variables, so none of it is ever read as code. Under `run` the module takes them all
 * away again; under `exec` they stay, for the program's children.
 */
#ifndef LCG_OS_HANDOVER_H
#define LCG_OS_HANDOVER_H

#include "base/common.h"

#define HANDOVER_PREFIX "LUA_CALLGRIND_RUN_"

/* An existing file. It gets the path of the profile, a NUL and the top list. */
#define HANDOVER_RECEIPT "RECEIPT"
#define HANDOVER_COLOUR "COLOUR"

/* For `exec`: as lcg_board_address gives it. */
#define HANDOVER_BOARD "BOARD"

/* Followed by a version such as 5_4: the path of its module. */
#define HANDOVER_MODULE "MODULE_"

/* Followed by the name of an option of `start`. Its value is as lcg_parse_option takes it. */
#define HANDOVER_OPTION "OPTION_"

/* These return false when memory runs out. */

/* Sets the user's LUA_INIT and its versioned forms aside, and puts `bootstrap` in their place. */
bool lcg_handover_begin(const char *bootstrap);
bool lcg_handover_set(const char *key, const char *value);

/* Makes the environment what it was before the handover. */
bool lcg_handover_end(void);

/* NULL if it is not set. The text lasts until a variable changes. */
const char *lcg_handover_get(const char *key);

/* The same for a variable of the user's that has been set aside. */
const char *lcg_handover_get_saved(const char *name);

#endif
