/* Sets up the environment in which a Lua loads the module and records its script. */
#ifndef LCG_CLI_RUN_HANDOVER_H
#define LCG_CLI_RUN_HANDOVER_H

#include "cli.h"

/* `output` may be NULL. Returns the path of the receipt, which is the scratch file. */
const char *run_hand_over(const struct arguments *arguments, const char *output);

#endif
