/* The limits of `diff`, by which a build passes or fails. */
#ifndef LCG_CLI_VERDICTS_H
#define LCG_CLI_VERDICTS_H

#include "cli.h"
#include "report/changes.h"

/* Adds a verdict for each limit among the flags, and returns the exit status. */
int cli_apply_limits(const struct arguments *arguments, struct changes *changes);

#endif
