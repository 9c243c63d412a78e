/* The inside of the profiler, for the files of this folder alone. */
#ifndef LCG_RECORD_LIFE_CYCLE_H
#define LCG_RECORD_LIFE_CYCLE_H

#include "os/signals.h"
#include "record/profiler.h"
#include "record/recording.h"

/* The latest recordings, as far as each wrote a new file of one pattern soon after the last. */
struct file_streak {
    uint64_t pattern_hash, written_at;
    unsigned length;
};

struct profiler {
    /* The stack of recordings that have started and not stopped. All but the top are suspended. */
    struct recording *top;

    /* A stopped recording lasts while it is one of these. */
    struct recording *last, *owned;
    struct recording *accumulating; /* a list */

    struct overseer overseer;
    atomic_bool has_overseer;
    bool is_new_child; /* of a fork, and no safe point has come since */
    unsigned changes;  /* under way, which may run the program's formatters and hooks */
    struct signal_claim signals;
    struct file_streak streak;
    bool warned_of_write, warned_of_emptiness, warned_of_streak;
    struct state state;
};

static inline struct profiler *lcg_profiler_of(struct state *state) {
    return (struct profiler *)((char *)state - offsetof(struct profiler, state));
}

/* For recordings that must look at the heap while the script's stack is still there. */
void lcg_life_cycle_take_last_look(struct profiler *profiler, lua_State *L);

/* Stops every recording, and writes all that is unwritten. L is NULL at exit. */
void lcg_life_cycle_finish(struct profiler *profiler, lua_State *L);

/* Writes every recording as it stands, without Lua, and lets those under way go on. */
void lcg_life_cycle_write_all(struct profiler *profiler);

/* Whether its last write, if any, has worked and it is whole. The first failure goes to stderr. */
bool lcg_life_cycle_check(struct profiler *profiler, const struct recording *recording,
                          struct error *error);

/* Frees the recordings, which must all be stopped. */
void lcg_life_cycle_free(struct profiler *profiler);

#endif
