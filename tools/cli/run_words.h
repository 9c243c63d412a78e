/* The command line with which `run` starts a script. */
#ifndef LCG_CLI_RUN_WORDS_H
#define LCG_CLI_RUN_WORDS_H

#include "cli.h"

/* It ends in NULL, and lasts as long as the program. Ends that if there is no interpreter. */
char **run_words(const struct arguments *arguments);

#endif
