/*
 * A safe point is a moment at which a thread's stack can be read. A signal handler, which can read
 * nothing, asks for one, and the user of the safe points is called when the VM next reaches one.
 *
 * Requests have weights, which add up until they are served: three ticks that fall inside one long
 * C call are served as it returns, in one call with a weight of 3.
 */
#ifndef LCG_RECORD_STATE_SAFE_POINTS_H
#define LCG_RECORD_STATE_SAFE_POINTS_H

#include <stdatomic.h>

#include "model/profile.h"
#include "os/ticker.h"
#include "vm/anchors.h"

struct state;

struct safe_point {
    lua_State *L; /* the running thread */
    /* By what the VM was doing at each request. Where that is unknown, STATE_INTERPRETER. */
    uint32_t weights[STATE_COUNT];
    bool is_call;      /* the top function has only just been called */
    bool is_abandoned; /* compiled code was stopped for good; its frame's values cannot be read */
};

struct safe_point_user {
    /* Runs inside the gate. It may run no Lua code, and allocate nothing on the Lua heap. */
    void (*serve)(void *data, const struct safe_point *point);
    void *data;
    atomic_uint *warnings; /* gets bits by enum warning_kind, also from a signal handler */
    bool on_each_line;     /* LuaJIT: in compiled code; otherwise there is one in each function */
    unsigned timer_milliseconds; /* where only LuaJIT's own timer can make requests */
};

/* For safe_points_hook.c. A signal handler reads the atomic and the volatile fields. */
struct safe_points_by_hook {
    /* What a call event needs. A *plain* thread has our hook alone, and a *shared* one a relay. */
    atomic_uint weight;
    lua_State *plain_thread;            /* the running one, if it is plain */
    uintptr_t lowest_code, codes_range; /* of the built-ins below */
    lua_State *plain_resumer;           /* the one that resumed it, if that is plain */
    lua_State *shared_thread;           /* the running one, if it is shared */
    struct shortcut *shortcut;

    uintptr_t resume, wrapped, load_c, load_library; /* the code of these built-ins */
    bool has_loaded;                                 /* C code, since the last slow event */
    atomic_uint weight_put_off;                      /* from before `rests_until` */
    _Atomic(uint64_t) rests_until;
    uintptr_t own_thread;       /* of the system, which makes the requests */
    atomic_bool is_away;        /* the Lua state was last seen running on another */
    unsigned requests_unhooked; /* in a row, that found the running coroutine without our hook */
    volatile uint32_t count;
    lua_State *volatile threads[MAX_HELD_THREADS]; /* the running one and its resumers, all held */
};

/* For safe_points_luajit.c. */
struct safe_points_by_profiler {
    signal_handler *volatile handler; /* LuaJIT's, which a request calls; NULL with its own timer */
    atomic_uint requests;             /* so far; each may have torn the dispatch table */
    bool notes_activity;              /* so `weights` is in use */
    atomic_uint weights[STATE_COUNT];
    volatile struct hook undone; /* a hook that LuaJIT may have taken away */
};

struct safe_points {
    atomic_bool is_on;
    atomic_int pauses; /* above 0 a request weighs nothing, as while one is being served */
    struct safe_point_user user;
    struct safe_points_by_profiler by_profiler;
    struct safe_points_by_hook by_hook;
};

/* Why they could not begin now, or NULL. Only one thread of the process may ask at a time. */
const char *lcg_safe_points_obstacle(const struct state *state);

/* Once that has found none: false if LuaJIT's own timer has to make the requests. */
bool lcg_safe_points_take_requests(const struct state *state);

/* Sets `pauses` to 1, so requests count only once the user has taken that back. */
void lcg_safe_points_begin(struct state *state, lua_State *L, struct safe_point_user user);

/* For a signal handler on the thread that began them. A weight of 0 only keeps them working. */
void lcg_safe_point_request(struct state *state, unsigned weight);

/*
 * Warns of requests that have been lost so far. With `may_abandon` the thread was stopped just
 * anywhere and will never go on, so this may serve what is pending there and then.
 */
void lcg_safe_points_catch_up(struct state *state, bool may_abandon);

/* L is NULL at exit. False if LuaJIT had stopped its profiler, and with it the process's timer. */
bool lcg_safe_points_end(struct state *state, lua_State *L);

#endif
