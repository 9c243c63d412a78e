/* What `run` and `exec` print last, on stderr. */
#ifndef LCG_CLI_FAREWELL_H
#define LCG_CLI_FAREWELL_H

#include "cli.h"

/* Whether that may have colour. */
bool cli_farewell_has_colour(void);

/* The top list, and a command that reads the file. */
void cli_say_farewell(const char *path, const char *top_list, const struct format *format);

#endif
