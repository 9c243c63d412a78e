/* What the sampler gathers beside the tree of stacks. */
#ifndef LCG_RECORD_SAMPLES_H
#define LCG_RECORD_SAMPLES_H

#include "model/profile.h"
#include "vm/compat.h"

enum { MAX_RECORDS = 100000, MAX_CAPTURED_VALUES = 65536, MAX_CAPTURED_ARGUMENTS = 16 };

/* Values that wait for their formatter, which comes first among them. */
struct capture {
    uint32_t record, first, count;
};

/* All zeroes, but for the two references, is empty. */
struct samples {
    uint64_t figures[FIGURE_COUNT];
    bool lacks_cpu_time; /* as in a forked child, which cannot tell what its parent had used */
    bool keeps_records;
    ARRAY(struct sample) records; /* `stack` is a branch, and `text` an id in `texts` or NONE */
    struct strings texts;

    /* Records are also kept for the frames of a game, of which this one is under way. */
    bool by_frame;
    uint32_t frame_start;

    /* References in the registry, or LUA_NOREF: formatters by function, and the values. */
    int formatters, values;
    ARRAY(struct capture) captures;
    uint32_t value_count;
};

enum { CAPTURE_SLOTS = 3 };

/* Pushes what a capture needs, given the formatters at `index`. May raise, and run finalizers. */
void lcg_samples_push_tables(lua_State *L, int index);

/* Pops that, and keeps it. False when memory runs out. */
bool lcg_samples_keep_tables(struct samples *samples, lua_State *L);

/* Whether the frame's function has a formatter. If so, holds its arguments for the next record. */
bool lcg_samples_capture(struct samples *samples, lua_State *thread, lua_Debug *frame,
                         uint32_t parameters);

/* Runs the formatters, which are the program's own code. */
void lcg_samples_format(struct samples *samples, lua_State *L);

void lcg_samples_release(struct samples *samples, lua_State *L);
void lcg_samples_free(struct samples *samples);

#endif
