/* Sets up the environment in which a Lua loads the module and records its script. */
#ifndef LCG_CLI_RUN_HANDOVER_H
#define LCG_CLI_RUN_HANDOVER_H

#include "cli.h"
#include "report/formats.h"

/* Options of `start` that are flags of the same name: kind, name, the value's name, help. */
#define START_OPTIONS(X)                                                                           \
    X(OPTION_TEXT, "mode", "MODE", "trace (default) counts exactly; sample samples CPU time")      \
    X(OPTION_NUMBER, "interval", "MS", "milliseconds between samples (default: 2)")                \
    X(OPTION_NUMBER, "depth", "FRAMES", "frames kept of each stack (default: 1000)")               \
    X(OPTION_SWITCH, "lines", NULL, "put lines in the names of sampled frames")                    \
    X(OPTION_LIST, "events", "LIST", "also record Allocated, NativeTime or both, with a comma")    \
    X(OPTION_SWITCH, "stacks", NULL, "keep whole call stacks, for flame graphs")                   \
    X(OPTION_TEXT, "format", "FORMAT", FORMAT_NAMES " (default: by the ending of FILE)")           \
    X(OPTION_SWITCH_OFF, "no-source", NULL, NO_SOURCE_HELP)                                        \
    X(OPTION_SWITCH, "portable", NULL, "count one instruction at a time, which is slower")

/* `output` may be NULL. Returns the path of the receipt, which is the scratch file. */
const char *run_hand_over(const struct arguments *arguments, const char *output);

#endif
