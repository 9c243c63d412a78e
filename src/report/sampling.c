/* Turns samples into time, and explains the frames that are no functions. */
#include "report/sampling.h"

#include "base/text.h"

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

const char *lcg_meaning_of(const struct profile *profile, uint32_t function) {
    static const struct {
        const char *name, *meaning;
    } frames[] = {
        {NAME_COLLECTOR,
         "The garbage collector, under the code that set it off. It works off the "
         "garbage of the whole program: the event Allocated of a trace shows who makes it."},
        {NAME_COMPILER, "LuaJIT's compiler, under the code that it was compiling. report --jit "
                        "says what kept it busy."},
        {NAME_DROPPED, "Frames that were left out, as the stack was too deep, or had gone before "
                       "it could be read."},
        {NAME_HOST, "The program that embeds Lua, at its own work while no Lua was running."},
        {NAME_SOME_C, "A C function that had returned before its name could be read."},
    };
    const struct function *frame = &profile->functions.items[function];
    for (size_t at = 0; at < COUNT_OF(frames); at++) {
        if (lcg_equal(lcg_text(profile, frame->name), frames[at].name) &&
            lcg_equal(lcg_text(profile, frame->file), FILE_NATIVE)) {
            return frames[at].meaning;
        }
    }
    return NULL;
}
