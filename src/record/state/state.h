/*
 * What lasts as long as a Lua state, and is shared by all its recordings and recorders: knowledge
 * of the VM, its functions and their names, its hook, its compiler and its allocator.
 */
#ifndef LCG_RECORD_STATE_STATE_H
#define LCG_RECORD_STATE_STATE_H

#include "os/at_exit.h"
#include "os/destination.h"
#include "os/system.h"
#include "record/hook/hooks.h"
#include "record/state/block_watch.h"
#include "record/state/catalog.h"
#include "record/state/jit_hold.h"
#include "record/state/jit_watch.h"
#include "record/state/safe_points.h"
#include "record/state/scan.h"

struct state {
    struct event_gate hook_gate;      /* the gate, as hooks pass it */
    struct exit_handler exit_handler; /* and as everything else does */
    struct vm vm;
    struct hooks hooks;
    struct safe_points safe_points;
    struct jit_hold jit;
    struct jit_watch jit_watch;
    /* While the allocator is wrapped to count bytes: for the tracer, and for a game's overlay. */
    struct allocations *allocations, *frame_allocations;
    struct block_watch block_watch;
    struct object_layout objects; /* once lcg_state_study_objects has been called */
    bool has_studied_objects;
    uint64_t next_thread_search;       /* for old_threads.h */
    struct hook_gap hook_gap;          /* measured when calls are first timed */
    bool is_in_formatter;              /* a recorder is running the program's own code */
    bool has_labels, passes_labels_on; /* to new coroutines */
    /* Called as the script ends by an error or os.exit, while its stack is still there. */
    void (*take_last_look)(struct state *state, lua_State *L);
    /* Called at the first safe point from `chore_due` on, unless that is 0. */
    void (*do_chores)(struct state *state, lua_State *L);
    _Atomic(uint64_t) chore_due;
    bool has_had_last_look, is_closing;
    bool has_died;         /* the interpreter's script has ended in an error */
    bool is_killed;        /* a signal is ending the process */
    int exit_status;       /* as given to os.exit */
    uint32_t scans_wanted; /* for a function that the last scan had not found */
    char *command;         /* the script, or NULL */
    char *track;           /* its name on a timeline, if it is a worker's */
    struct naming_memory file_names;
    struct scan scan;
    struct catalog catalog;
};

/*
 * The state must be all zeroes. Both may raise an error, after which it can only be freed. The
 * first may run finalizers, and the second lets hooks and lcg_state_find find it.
 */
void lcg_state_prepare(struct state *state, lua_State *L);
void lcg_state_register(struct state *state, lua_State *L);
void lcg_state_free(struct state *state, lua_State *L);

/* From the registry. NULL if the Lua state has none, or is closing. */
static inline struct state *lcg_state_find(lua_State *L) {
    struct hooks *hooks = lcg_hooks_find(L);
    return hooks ? (struct state *)((char *)hooks - offsetof(struct state, hooks)) : NULL;
}

/* These look for paths to functions, for their names. They read the Lua state, as no exit handler
 * may. */
static inline void lcg_state_scan(struct state *state) {
    lcg_scan_make(&state->scan, &state->vm, state->catalog.helper);
    lcg_catalog_note_collected(&state->catalog);
    state->catalog.scans++;
}

void lcg_state_scan_if_due(struct state *state); /* if that is cheap, or modules have changed */

/* False when memory runs out. */
bool lcg_state_study_objects(struct state *state);

/* For a hook that is outside the gate. */
static inline void lcg_state_do_due_chores(struct state *state, lua_State *L) {
    if (state->chore_due && lcg_clock() >= state->chore_due) {
        state->do_chores(state, L);
    }
}

/* Sets one of the two `allocations`. False if too many states are counting at once. */
bool lcg_state_wrap_allocator(struct allocations **allocations, lua_State *L);

/* If someone has wrapped the allocator again, our wrapper stays, and serves the next recording. */
void lcg_state_unwrap_allocator(struct allocations **allocations, lua_State *L);

#endif
