/* The portable way to count: an event for every instruction, and one for every new line. */
#ifndef LCG_RECORD_TRACE_COUNT_LINES_H
#define LCG_RECORD_TRACE_COUNT_LINES_H

#include "record/trace/tracer.h"

extern const struct counting lcg_line_counter;

/*
 * The tracer's use of the hook: its `counting` where it is alone, and this way where it is shared.
 */
struct hook_user lcg_tracer_hook_user(struct tracer *tracer);

#endif
