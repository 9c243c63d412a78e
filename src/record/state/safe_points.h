/*
 * A safe point is a moment at which a thread's stack can be read. A signal handler can only take a
 * glimpse and ask for one. The user of the safe points is called when the VM next reaches one.
 *
 * Requests have weights, which add up until they are served: three ticks that fall inside one long
 * C call are served as it returns, in one call with a weight of 3.
 */
#ifndef LCG_RECORD_STATE_SAFE_POINTS_H
#define LCG_RECORD_STATE_SAFE_POINTS_H

#include "record/state/requests.h"
#include "vm/anchors.h"

struct state;

struct safe_point {
    lua_State *L;           /* the running thread, or NULL if no stack may be read */
    bool is_call;           /* the top function has only just been called */
    bool is_at_instruction; /* it is a Lua function, and between two instructions */
    struct moment moment;
    uint32_t weight;
};

struct safe_point_user {
    /* Runs inside the gate. It may run no Lua code, and allocate nothing on the Lua heap. */
    void (*serve)(void *data, const struct safe_point *point);
    void *data;
    atomic_uint *warnings;  /* gets bits by enum warning_kind, also from a signal handler */
    bool watches_waits;     /* so another thread will make requests too */
    bool follows_allocator; /* it makes its requests from there, on whichever thread that runs */
    bool will_return;       /* soon after its end, so LuaJIT's compiled code is worth keeping */
    unsigned timer_milliseconds; /* where only LuaJIT's own timer can make requests */
};

/* For safe_points_hook.c. A signal handler reads the atomic and the volatile fields. */
struct safe_points_by_hook {
    /* What a call event needs. A *plain* thread has our hook alone, and a *shared* one a relay. */
    lua_State *plain_thread;            /* the running one, if it is plain */
    uintptr_t lowest_code, codes_range; /* of the built-ins below */
    lua_State *plain_resumer;           /* the one that resumed it, if that is plain */
    lua_State *shared_thread;           /* the running one, if it is shared */
    struct shortcut *shortcut;

    uintptr_t resume, wrapped, load_c, load_library; /* the code of these built-ins */
    bool has_loaded;                                 /* C code, since the last slow event */
    uintptr_t own_thread;                            /* of the system, which makes the requests */
    atomic_bool is_away;        /* the Lua state was last seen running on another */
    unsigned requests_unhooked; /* in a row, that found the running coroutine without our hook */
    bool has_stood_back;        /* the last request did, as the program was setting a hook */
    volatile uint32_t count;
    lua_State *volatile threads[MAX_HELD_THREADS]; /* the running one and its resumers, all held */
};

/* For safe_points_luajit.c. */
struct safe_points_by_profiler {
    bool has_own_timer;
    volatile struct hook undone; /* a hook that LuaJIT may have taken away */
};

struct safe_points {
    atomic_bool is_requested;
    struct safe_points_by_hook by_hook;
    struct safe_points_by_profiler by_profiler;
    atomic_bool is_on;
    atomic_int pauses;      /* above 0 a request weighs nothing */
    atomic_bool is_serving; /* the user is being called */
    struct safe_point_user user;

    bool was_studied;
    struct glimpser glimpser;
    struct requests of_ticks, of_waits;
    struct moment wait;    /* the last that was looked at */
    uintptr_t home_thread; /* of the system: the last on which the state was seen to allocate */
    uint64_t rests_until;
    uint32_t weight_put_off; /* from before that time */
};

/* Takes what the safe points need of the whole process. Returns NULL, or why that failed. */
const char *lcg_safe_points_claim(struct state *state);
void lcg_safe_points_unclaim(struct state *state);

/* The rest need the claim. */

/* False if LuaJIT's own timer has to make the requests. */
bool lcg_safe_points_accept_requests(const struct state *state);

/* Sets `pauses` to 1, so requests count only once the user has taken that back. */
void lcg_safe_points_begin(struct state *state, lua_State *L, struct safe_point_user user);

/* For a signal handler on the thread that began them. A weight of 0 only keeps them working. */
void lcg_safe_point_request(struct state *state, unsigned weight, const void *context);

/* For one other thread, while the first is waiting. These are a struct wait_listener's. */
void lcg_safe_points_look_at_wait(void *state);
void lcg_safe_points_count_wait(void *state, unsigned weight);

/*
 * For the allocator, inside the gate. The first notes where the state is, and is false if the block
 * may be another state's. The second asks for a safe point, where the user gets one call with an
 * empty moment; it is false if none will come.
 */
bool lcg_safe_points_look_at_allocation(struct state *state, struct moment *moment,
                                        const struct allocation *change);
bool lcg_safe_points_ask_after(struct state *state, const struct moment *moment, bool is_new_block);

/* Serves the requests so far, and warns of any that were lost. L may be NULL. */
void lcg_safe_points_catch_up(struct state *state, lua_State *L);

/* From a system call of the state's own thread: the coroutine whose stack can be read, or NULL. */
lua_State *lcg_safe_points_find_thread(struct state *state);

/* L is NULL at exit. No request may come after this. */
void lcg_safe_points_end(struct state *state, lua_State *L);

#endif
