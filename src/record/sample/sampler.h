/*
 * The sampler. A timer's tick asks for a safe point (sampler.c). There the stack of the tick is put
 * together (recall.c) and added to the store (attribution.c), with the arguments of a chosen
 * function (capture.c).
 */
#ifndef LCG_RECORD_SAMPLE_SAMPLER_H
#define LCG_RECORD_SAMPLE_SAMPLER_H

#include "os/ticker.h"
#include "os/wait_watch.h"
#include "record/recorder.h"
#include "record/sample/capture.h"

struct sampler {
    struct recorder recorder;
    bool has_timer;  /* and with it the safe points; false once it is released */
    bool has_failed; /* memory ran out, so it takes no more samples */
    unsigned pauses; /* the recording's own, and one for each flush under way */
    uint64_t cpu_began, real_began;
    struct ticker *ticker; /* NULL with LuaJIT's own timer */
    struct wait_watch *wait_watch;

    /* The sampler's own CPU time: since the last pause, and what no tick has yet been left out for.
     */
    _Atomic(uint64_t) own_time;
    _Atomic(int64_t) debt;

    /* LuaJIT's own timer oversleeps or counts other threads, so a clock gives its ticks weight. */
    uint64_t paused_at, counted_until; /* by that clock */

    struct call_stack stack;
    struct capture capture;
};

extern const struct recorder_ops lcg_sampler_ops;

#endif
