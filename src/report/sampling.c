/* Turns samples into time, and explains the frames that are no functions. */
#include "report/sampling.h"

#include "base/text.h"
#include "model/heap_paths.h"

uint64_t lcg_all_samples(const struct profile *profile) {
    uint64_t sum = 0;
    for (int state = 0; state < STATE_COUNT; state++) {
        lcg_add_up(&sum, profile->figures[FIGURE_STATES + state]);
    }
    return sum;
}

struct figure_text lcg_format_milliseconds(const struct profile *profile, uint64_t samples) {
    uint64_t microseconds = profile->periods.items[0] / 1000;
    bool overflows = microseconds > 0 && samples > UINT64_MAX / microseconds;
    return lcg_format_ratio(samples * microseconds, overflows ? 0 : 1000);
}

struct meaning {
    const char *name, *text;
};

static const struct meaning of_time[] = {
    {NAME_COLLECTOR,
     "The garbage collector, under the code that set it off. It works off the "
     "garbage of the whole program: the event Allocated of a trace shows who makes it."},
    {NAME_COMPILER, "LuaJIT's compiler, under the code that it was compiling. report --jit "
                    "says what kept it busy."},
    {NAME_DROPPED, "Frames that were left out, as the stack was too deep, or had gone before "
                   "it could be read."},
    {NAME_HOST, "The program that embeds Lua, at its own work while no Lua was running."},
    {NAME_SOME_C, "A C function that had returned before its name could be read."},
    {0},
};

static const struct meaning of_memory[] = {
    {NAME_COLLECTOR, "The garbage collector, and finalizers whose lines could not be read."},
    {NAME_COMPILER, "LuaJIT's compiler, which keeps its traces on the Lua heap."},
    {0},
};

static const struct meaning of_heap[] = {
    {STEP_STACK, "The main thread's stack, with its locals."},
    {STEP_REGISTRY, "The table in which C code keeps values."},
    {STEP_VM, "What only the VM holds: its table of strings, and any compiled code."},
    {STEP_PROFILER, "What lua-callgrind itself holds."},
    {STEP_UNEXPLAINED, "The part of the heap's size that no path leads to: mostly the VM's own "
                       "state and buffers."},
    {0},
};

static const char *find_meaning(const struct meaning *meanings, const char *name) {
    for (; meanings->name && !lcg_equal(meanings->name, name); meanings++) {
    }
    return meanings->text;
}

const char *lcg_meaning_of(const struct profile *profile, uint32_t function) {
    const char *name = lcg_text(profile, profile->functions.items[function].name);
    if (lcg_is_heap(profile)) {
        return find_meaning(of_heap, name);
    }
    if (!lcg_equal(lcg_text(profile, profile->functions.items[function].file), FILE_NATIVE)) {
        return NULL;
    }
    const char *meaning = profile->mode == MODE_MEMORY ? find_meaning(of_memory, name) : NULL;
    return meaning ? meaning : find_meaning(of_time, name);
}
