/*
 * The tracer, which counts every instruction and call. A hook event finds it (dispatch.c), is
 * counted in one of two ways (run_hook.h, count_lines.c), and moves the shadow stack (follow.c,
 * threads.c), which charges the store's graph. This is the state that those files share.
 */
#ifndef LCG_RECORD_TRACE_TRACER_H
#define LCG_RECORD_TRACE_TRACER_H

#include "record/recorder.h"
#include "record/trace/meters.h"
#include "record/trace/shadow_stack.h"

struct active_thread {
    lua_State *L;
    uint32_t base; /* the index of its base frame */
    uint32_t label;
};

struct tracer;

/* A way of counting. Threads may differ in it, and share everything else. */
struct counting {
    struct hook hook;
    /* Brings the counts up to date, before the thread `next` runs if that is not NULL. */
    void (*settle)(struct tracer *tracer, lua_State *next);
};

struct tracer {
    struct recorder recorder;
    struct event_gate *gate;
    lua_State *running; /* the thread on top of the shadow stack */
    struct shadow_stack stack;

    /* For runs.h. */
    struct step *run_first, *run_last; /* of the run under way; the last is NULL if none is */
    struct step *after_return;         /* the caller's next run, if the countdown covers that too */
    struct edge *frameless_call; /* with no run under way: a call of C that has no frame yet */
    uintptr_t frameless_key;
    uint32_t frameless_return_index;
    struct stepping stepping;     /* a copy of the VM's, near at hand */
    ARRAY(struct node *) stepped; /* those whose counts are still in their code's steps */

    /* Parts of the state, near at hand. */
    const struct vm *vm;
    struct catalog *catalog;
    struct hooks *hooks;

    struct shortcut *shortcut;
    const struct counting *counting; /* the running thread's */
    struct meters meters;
    bool is_on;        /* it has started, and is not paused */
    bool tail_calling; /* the last instruction of an exposed frame was a tail call */
    bool avoids_lua;   /* the state may be running on another thread, or be half changed */
    unsigned warnings; /* since it was last resumed; they go to the store at a flush */
    uint64_t deadline; /* by lcg_clock, or 0; past it the hook stands down */
    uint32_t events_since_clock;

    /* For follow.c: when a call that is found open counts. */
    bool is_starting;  /* a recording, so that each open call counts once more */
    bool missed_calls; /* every call that is found open is a new one */
    bool fresh_graph;  /* no call that is found open can have been counted before */

    /* For threads.c. */
    ARRAY(struct active_thread) threads; /* the running one last */
    struct table suspended;              /* by thread: its saved frames */
    uint32_t next_compaction;
};

extern const struct recorder_ops lcg_tracer_ops;

/* Whether the hook has to leave the program alone, though the recording is not over. */
static inline bool lcg_tracer_has_ended(const struct tracer *tracer) {
    return tracer->stack.failed || tracer->warnings & 1 << WARNING_DEADLINE;
}

/* Returns false, for the caller to pass on. The hook stands down at its next event. */
static inline bool lcg_tracer_fail(struct tracer *tracer) {
    tracer->stack.failed = true;
    return false;
}

#endif
