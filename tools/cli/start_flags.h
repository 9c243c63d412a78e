/* The options of `start` as flags, made from their table in src/options. */
#ifndef LCG_CLI_START_FLAGS_H
#define LCG_CLI_START_FLAGS_H

#include "cli.h"
#include "options/options.h"

const struct flag *cli_start_flags(void);

/* What the flags say of an option, as lcg_parse_option takes it; or NULL. */
const char *cli_start_value(const struct arguments *arguments, const struct option_rule *rule);

/*
 * Ends the program on a bad one. The module would refuse it too, but with a traceback and the
 * status of a failed script. `output` may be NULL.
 */
struct options cli_start_options(const struct arguments *arguments, const char *output);

#endif
