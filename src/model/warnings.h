/* Every warning that we put in a profile, and whether it means that work is missing from it. */
#ifndef LCG_MODEL_WARNINGS_H
#define LCG_MODEL_WARNINGS_H

#include "base/common.h"

/* A recording's warnings are listed in this order. */
enum warning_kind {
    WARNING_TICKS_HELD_BACK,
    WARNING_TOO_SHORT,
    WARNING_TOO_LITTLE_CPU,
    WARNING_TICKS_MISSED,
    WARNING_STACKS_TOO_DEEP,
    WARNING_STACKS_TOO_MANY,
    WARNING_HOOK_TAKEN,
    WARNING_TICKS_TAKEN,
    WARNING_OTHER_THREAD,
    WARNING_DEADLINE,
    WARNING_NOT_RECORDED,
    WARNING_CALLERS_DROPPED,
    WARNING_TAIL_CALLS_DROPPED,
    WARNING_NO_PROTOTYPES,
    WARNING_RUN_BROKEN,
    WARNING_COMPILED_CODE_RAN,
    WARNING_LIVE_HAS_GARBAGE,
    WARNING_PATHS_TOO_MANY,
    WARNING_TIMELINE_FULL,
    WARNING_LABELS_DROPPED,
    WARNING_WORKERS_DROPPED,
    WARNING_OUT_OF_MEMORY,
    WARNING_SCRIPT_DIED,
    WARNING_KILLED,
    WARNING_KINDS_OF_RECORDINGS,

    /* These come from reading and merging. */
    WARNING_NEGATIVE_COSTS = WARNING_KINDS_OF_RECORDINGS,
    WARNING_PARTIAL_STACKS,
    WARNING_TIMELINES_APART,
    WARNING_PART_WITHOUT_TICKS,
    WARNING_MIXED_VMS,
    WARNING_MIXED_PERIODS,
    WARNING_MIXED_CLOCKS,
    WARNING_MIXED_VERSIONS,
    WARNING_KINDS
};

_Static_assert(WARNING_KINDS_OF_RECORDINGS < 32, "a recording has a bit for each in an int");

struct warning_type {
    const char *text;
    bool work_is_missing; /* so the total is too low, and a fall in cost proves nothing */
};

extern const struct warning_type lcg_warning_types[WARNING_KINDS];

/* A file holds only a warning's text, which this looks up. False for a text that is not ours. */
bool lcg_warning_means_missing_work(const char *text);

#endif
