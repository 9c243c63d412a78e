/* The tracer's fast way of counting: one event for each call and each straight run of bytecode. */
#ifndef LCG_RECORD_TRACE_COUNT_RUNS_H
#define LCG_RECORD_TRACE_COUNT_RUNS_H

#include "record/trace/tracer.h"

/* The second of each also serves the extra events and a deadline. */
extern const struct counting lcg_lua_run_counters[2], lcg_luajit_run_counters[2];

#endif
