/* Flags that may be given more than once. */
#ifndef LCG_CLI_REPEATED_H
#define LCG_CLI_REPEATED_H

#include "cli.h"

/* Every value of a flag, in order. The caller frees the list. */
const char **cli_values(const struct arguments *arguments, const char *flag, uint32_t *count);

#endif
