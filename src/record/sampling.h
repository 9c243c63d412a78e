/* The state that the parts of the sampler share, and the reading of a stack. */
#ifndef LCG_RECORD_SAMPLING_H
#define LCG_RECORD_SAMPLING_H

#include <stdatomic.h>

#include "base/error.h"
#include "os/system.h"
#include "os/ticker.h"
#include "record/samples.h"
#include "record/tracing.h"

struct seen_frame {
    struct routine *routine;
    uint32_t line;
};

struct sampler {
    struct tracer *tracer; /* for what it knows of the state, and for its hooks */
    struct graph *graph;   /* NULL unless it is on */
    struct samples *samples;
    uint32_t depth;
    bool lines;
    bool watches_names; /* the program may end where no name can be looked up */
    long process;
    uint64_t cpu_began;
    uint64_t clock_paused, clock_skipped; /* when the last pause began, and how long all took */
    atomic_uint doubts;                   /* a tick may add one */
    ARRAY(struct seen_frame) frames;      /* innermost first */
};

/* Where a thread was when the ticks came, as far as that differs from where it is. */
struct moment {
    uint32_t weight;
    enum vm_state state;
    bool skips_top;        /* that function had not been called yet */
    int line;              /* of the innermost frame; 0 for its current one, -1 for its first */
    bool is_spoilt;        /* the values of the innermost frame cannot be read */
    const char *last_name; /* of one more frame inside that, or NULL */
};

/* The clock that samples follow, in nanoseconds. */
static inline uint64_t lcg_sampled_clock(void) {
    return TICKS_BY_WALL_CLOCK ? lcg_clock() : lcg_thread_cpu_time();
}

/* Adds a sample of L and its resumers. Runs no Lua code, and allocates nothing on the Lua heap. */
void lcg_take_sample(struct sampler *sampler, lua_State *L, struct moment moment);

/* A way to get from a tick to a place where the stack can be read. */
struct trigger {
    const char *(*obstacle)(const struct vm *vm); /* why it cannot start now, or NULL */
    bool (*start)(struct sampler *sampler, lua_State *L, uint64_t interval, struct error *error);
    /* With `may_abandon` the thread is stopped just anywhere, and will never go on. */
    void (*catch_up)(struct sampler *sampler, bool may_abandon);
    void (*stop)(struct sampler *sampler, lua_State *L); /* L is NULL at exit */
};

extern const struct trigger lcg_luajit_trigger, lcg_hook_trigger;

/* Above 0, ticks count for nothing: the recording is paused, or the time is our own. */
extern atomic_int lcg_ticks_ignored;

#endif
