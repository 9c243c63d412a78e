/*
 * The memory recorder. The allocator's sieve picks blocks, each of which asks for a safe point as a
 * tick would. The ledger follows them until they are freed, and live.c finds the reachable ones.
 */
#ifndef LCG_RECORD_MEMORY_MEMORY_RECORDER_H
#define LCG_RECORD_MEMORY_MEMORY_RECORDER_H

#include "record/recorder.h"

extern const struct recorder_ops lcg_memory_recorder_ops;

#endif
