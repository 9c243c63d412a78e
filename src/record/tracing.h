/* The state that the parts of the tracer share. There is one for each Lua state. */
#ifndef LCG_RECORD_TRACING_H
#define LCG_RECORD_TRACING_H

#include "os/at_exit.h"
#include "record/hooks.h"
#include "record/meters.h"
#include "record/scan.h"
#include "record/stack.h"

/* Reasons to doubt a profile. Each becomes a warning in its header. */
enum doubt {
    DOUBT_HOOK_TAKEN = 1 << 0,
    DOUBT_DEEP_STACK = 1 << 1,
    DOUBT_TAIL_CALLS_FORGOTTEN = 1 << 2,
    DOUBT_NO_PROTOTYPES = 1 << 3,
    DOUBT_OUT_OF_MEMORY = 1 << 4,
    DOUBT_TICKS_TAKEN = 1 << 5,
    DOUBT_OTHER_THREAD = 1 << 6,
    DOUBT_DEADLINE = 1 << 7,
    DOUBT_NOT_RECORDED = 1 << 8,
};

struct active_thread {
    lua_State *L;
    uint32_t base; /* the index of its base frame */
};

struct tracer;

/* A way of counting. Threads may differ in it, and share everything else. */
struct counting {
    struct hook hook;
    /* Brings the counts up to date, before the thread `next` runs if that is not NULL. */
    void (*settle)(struct tracer *tracer, lua_State *next);
};

struct tracer {
    struct stack stack;
    struct step *run_first, *run_last; /* of the run under way; the last is NULL if none is */
    struct step *after_return;         /* the caller's next run, if the countdown covers that too */
    struct edge *put_off; /* with no run under way: a call of C that has no frame yet */
    uintptr_t put_off_key;
    struct event_gate gate;
    struct stepping stepping; /* a copy of the VM's, near at hand */
    struct shortcut *shortcut;
    const struct counting *counting; /* the running thread's */
    struct meters meters;
    struct hooks hooks;
    lua_State *running; /* the thread on top of the stack */
    bool on;
    bool tail_calling; /* the last instruction of an exposed frame was a tail call */
    bool holds_jit;    /* LuaJIT's compiler is off on our account */
    bool jit_wanted;   /* meanwhile, whether the program has it on */
    bool owes_jit;     /* it could not be given back in a finalizer, so the next event does that */
    bool avoids_lua;   /* the state may be running on another thread, or be half changed */
    bool starting;     /* a recording, so that each open call counts once more */
    bool missed_calls; /* every call that is found open is a new one */
    bool fresh_graph;  /* no call that is found open can have been counted before */
    unsigned doubts;
    uint64_t deadline; /* by lcg_clock, or 0; past it the hook stands down */
    uint32_t events_since_clock;

    const struct vm *vm;
    struct catalog *catalog;
    struct scan *scan;
    struct exit_duty *exit_duty;
    lua_State *main_thread;
    ARRAY(struct code *) stepped;
    ARRAY(struct active_thread) threads;
    uint32_t next_compaction;
    struct table suspended; /* thread: its saved frames */
};

/* Whether the hook has to leave the program alone, though the recording is not over. */
static inline bool lcg_tracing_has_ended(const struct tracer *tracer) {
    return tracer->stack.failed || tracer->doubts & DOUBT_DEADLINE;
}

/* Returns false, for the caller to pass on. The hook stands down at its next event. */
static inline bool lcg_tracing_fail(struct tracer *tracer) {
    tracer->stack.failed = true;
    return false;
}

#endif
