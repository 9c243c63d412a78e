/* Sets the environment through which a program loads the module. Both end the command on failure.
 */
#ifndef LCG_CLI_HAND_OVER_H
#define LCG_CLI_HAND_OVER_H

#include "cli.h"

/* Returns the path of the receipt, which is the command's scratch file. `output` may be NULL. */
const char *cli_hand_over_to_run(const struct arguments *arguments, const char *output);

void cli_hand_over_to_exec(const char *board_address);

#endif
