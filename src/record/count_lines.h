/* The portable way to count: an event for every instruction, and one for every new line. */
#ifndef LCG_RECORD_COUNT_LINES_H
#define LCG_RECORD_COUNT_LINES_H

#include "record/tracing.h"

extern const struct counting lcg_line_counter;

#endif
