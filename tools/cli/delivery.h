/*
 * Brings the profiles of a program under `exec` to the user. Its states may write *parts* in a
 * temporary folder, which even a worker without privileges can; the command then makes the files.
 */
#ifndef LCG_CLI_DELIVERY_H
#define LCG_CLI_DELIVERY_H

#include "cli.h"
#include "exec/board.h"

/* These end the program on failure. */

/* Sets all but the parts from -o, --format and --no-source, and tries the file. */
void cli_plan_delivery(struct delivery *delivery, const struct arguments *arguments);

/* Makes the order ask for a new recording, with the flags of `run`. */
void cli_plan_recording(struct order *order, const struct arguments *arguments, bool wants_parts);

void cli_open_parts(struct delivery *delivery);

/* Told of each file. */
typedef void delivery_listener(const char *path, const struct profile *profile, void *data);

/* Makes files of the parts, if there are any, and returns how many. */
uint32_t cli_gather_parts(const struct arguments *arguments, const struct delivery *delivery,
                          delivery_listener *listener, void *data);

/* Removes the parts and their folder, if there is one. */
void cli_close_parts(struct delivery *delivery);

#endif
