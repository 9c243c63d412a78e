/*
 * The sampler. A timer's tick asks for a safe point (sampler.c), at which the stack is read and
 * added to the store (attribution.c), with the arguments of a chosen function (capture.c).
 */
#ifndef LCG_RECORD_SAMPLE_SAMPLER_H
#define LCG_RECORD_SAMPLE_SAMPLER_H

#include "record/recorder.h"
#include "record/sample/capture.h"

struct sampler {
    struct recorder recorder;
    bool has_timer;  /* and with it the safe points; false once it is released */
    bool has_failed; /* memory ran out, so it takes no more samples */
    unsigned pauses; /* the recording's own, and one for each flush under way */
    long process;
    uint64_t cpu_began;

    /* LuaJIT's own timer oversleeps or counts other threads, so a clock gives its ticks weight. */
    bool has_luajit_timer;
    uint64_t paused_at, counted_until; /* by that clock */

    struct call_stack stack;
    struct capture capture;
};

extern const struct recorder_ops lcg_sampler_ops;

#endif
