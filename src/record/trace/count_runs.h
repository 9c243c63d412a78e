/* The fast way to count: one event for each straight run of bytecode, and one for each call. */
#ifndef LCG_RECORD_TRACE_COUNT_RUNS_H
#define LCG_RECORD_TRACE_COUNT_RUNS_H

#include "record/trace/tracer.h"

extern const struct counting lcg_run_counter;

/* Moves what has been counted by runs into the graph. */
void lcg_count_runs_fold(struct tracer *tracer);

/* The same, and lets go of the graph. */
void lcg_count_runs_end(struct tracer *tracer);

#endif
