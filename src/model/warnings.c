/* The texts of the warnings. Stored profiles are known by them, so none may ever be reworded. */
#include "model/warnings.h"

#include "base/text.h"

#define REST_IS_MISSING "; what ran after that is missing"

const struct warning_type lcg_warning_types[WARNING_KINDS] = {
    [WARNING_TICKS_HELD_BACK] = {"there are no samples: the timer's ticks were missed or held back",
                                 true},
    [WARNING_TOO_SHORT] = {"there are no samples: the recording was too short", false},
    [WARNING_TOO_LITTLE_CPU] =
        {"there are no samples: too little CPU time was used, and waiting does not count", false},
    [WARNING_TICKS_MISSED] = {"the samples stand for under three quarters of the CPU time, as the "
                              "timer's ticks were missed",
                              true},
    [WARNING_STACKS_TOO_DEEP] = {"some stacks were too deep or too many, and end in (dropped)",
                                 false},
    [WARNING_STACKS_TOO_MANY] = {"there were too many distinct stacks; in some, (dropped) stands "
                                 "for callers of the innermost function",
                                 false},
    [WARNING_HOOK_TAKEN] = {"another tool replaced the debug hook" REST_IS_MISSING, true},
    [WARNING_TICKS_TAKEN] = {"another tool took the profiling signal" REST_IS_MISSING, true},
    [WARNING_OTHER_THREAD] = {"the Lua state also ran on other threads; what ran there is missing",
                              true},
    [WARNING_DEADLINE] = {"the time limit was reached" REST_IS_MISSING, true},
    [WARNING_NOT_RECORDED] =
        {"nothing was recorded, as a command or a key was recording in another way", true},
    [WARNING_CALLERS_DROPPED] = {"the callers of a stack more than 1000 frames deep were dropped",
                                 false},
    [WARNING_TAIL_CALLS_DROPPED] =
        {"more than 65536 coroutines were suspended; tail calls open in some of them were dropped",
         false},
    [WARNING_NO_PROTOTYPES] =
        {"this VM's layout is unknown; identical functions on one line are merged", false},
    [WARNING_RUN_BROKEN] = {"a memory error or a finalizer broke into a run of bytecode, so a few "
                            "instructions are on the wrong lines; portable counting avoids this",
                            false},
    [WARNING_COMPILED_CODE_RAN] = {"the host resumed an older coroutine, which may have begun in "
                                   "compiled code; that is not counted, but will be from now on",
                                   false},
    [WARNING_LIVE_HAS_GARBAGE] = {"Live includes garbage that was not yet collected, as the heap "
                                  "could not be walked at that point",
                                  false},
    [WARNING_PATHS_TOO_MANY] = {"there were too many distinct paths; in some, (dropped) stands for "
                                "the rest of the way",
                                false},
    [WARNING_TIMELINE_FULL] =
        {"the timeline was full, so its oldest part was dropped; the totals still have it", false},
    [WARNING_LABELS_DROPPED] =
        {"there were too many labels or counters; the later ones are left out", false},
    [WARNING_WORKERS_DROPPED] = {"too many threads had ended; the work of the earliest is missing",
                                 true},
    [WARNING_TIMELINES_APART] = {"the timeline was dropped, as the parts were not all recorded "
                                 "with one, at one time and interval",
                                 false},
    [WARNING_OUT_OF_MEMORY] = {"the profiler ran out of memory" REST_IS_MISSING, true},
    [WARNING_SCRIPT_DIED] = {"the script ended in an error, so the rest of its work is missing",
                             true},
    [WARNING_KILLED] = {"a signal ended the program, so any work that was to come is missing",
                        true},
    [WARNING_NEGATIVE_COSTS] = {"negative costs were taken as 0", false},
    [WARNING_PARTIAL_STACKS] = {"stacks were dropped, as only some parts had them", false},
    [WARNING_PART_WITHOUT_TICKS] =
        {"a part has no samples, as the timer's ticks were missed or held back", true},
    [WARNING_MIXED_VMS] = {"this adds up profiles from different VMs", false},
    [WARNING_MIXED_PERIODS] =
        {"this adds up samples of different intervals, so their shares are not shares of time",
         false},
    [WARNING_MIXED_CLOCKS] =
        {"this adds up samples of CPU time and of wall time, so their shares are shares of neither",
         false},
    [WARNING_MIXED_VERSIONS] = {"this adds up profiles of two format versions, whose names, lines "
                                "and recursive calls may not agree",
                                false},
};

bool lcg_warning_means_missing_work(const char *text) {
    for (int kind = 0; kind < WARNING_KINDS; kind++) {
        if (lcg_equal(text, lcg_warning_types[kind].text)) {
            return lcg_warning_types[kind].work_is_missing;
        }
    }
    return false;
}
