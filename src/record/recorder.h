/*
 * A recorder fills the store of one recording, from its start to its stop. The life cycle drives
 * every kind through this one table of operations:
 *
 *   start → (pause → resume)... → pause → release → flush → free
 *
 * A recording that lets another one run is paused and released, and later resumed. `flush` may come
 * at any time. L is NULL where Lua may not be used, as in an exit handler.
 *
 * All but `columns`, `obstacle`, `prepare` and `describe` are called inside the gate
 * (os/at_exit.h), so no exit handler reads the store meanwhile.
 */
#ifndef LCG_RECORD_RECORDER_H
#define LCG_RECORD_RECORDER_H

#include "base/error.h"
#include "options/options.h"
#include "record/store/store.h"

/* The first member of a recorder's own struct, whose other members start as zeroes. */
struct recorder {
    struct state *state;
    struct store *store;
    const struct options *options;
};

struct recorder_ops {
    size_t size;            /* of the recorder's own struct */
    bool points_into_store; /* so a store that it fills can only be zeroed, and not replaced */

    /* A bit for each column of struct costs that it fills. */
    unsigned (*columns)(const struct options *options);
    /* Takes the hook or a timer, and records. After a failure it is only freed. */
    bool (*start)(struct recorder *recorder, lua_State *L, struct error *error);
    void (*pause)(struct recorder *recorder, lua_State *L);
    /* Gives back whatever a pause has kept, so that the program runs as if unprofiled. */
    void (*release)(struct recorder *recorder, lua_State *L);
    bool (*resume)(struct recorder *recorder, lua_State *L, struct error *error);
    /* Brings the store up to this moment. Without L, the state may be running on another thread. */
    void (*flush)(struct recorder *recorder, lua_State *L);
    /* Frees its members, and not the struct itself. */
    void (*free)(struct recorder *recorder, lua_State *L);

    /* Adds the events and the header to a new profile. There may be no recorder by then. */
    void (*describe)(struct profile *profile, const struct state *state, const struct store *store,
                     const struct options *options);

    /* The rest may be NULL. */

    /* Takes in what has been spent so far, as the program is about to note a frame or a label. */
    void (*catch_up)(struct recorder *recorder, lua_State *L);
    /* As `flush` without L, but it leaves for later what only a safe point can place. */
    void (*take_stock)(struct recorder *recorder);
    /* The store has been emptied. There may be no recorder. */
    void (*clear)(struct store *store, struct recorder *recorder);
    /* In a forked child: at once, and then at a safe point, where threads may start. */
    void (*after_fork)(struct recorder *recorder);
    void (*settle_in_child)(struct recorder *recorder);
    /* The running coroutine has a new label. */
    void (*relabel)(struct recorder *recorder);
    /* The process is ending: adds what only the state's own thread can. */
    void (*before_exit)(struct recorder *recorder, enum exit_point point);
    /*
     * For costs that go on changing with no recorder. The first brings them into the store before a
     * profile is made, which may take long. The second comes when no more will be recorded.
     */
    void (*settle)(struct store *store, struct state *state, lua_State *L);
    void (*forget)(struct store *store, lua_State *L);
    /* After a pause that the program has asked for: gives back what `resume` can cheaply take. */
    void (*rest)(struct recorder *recorder, lua_State *L);
    /* Why it could not start now, or NULL. */
    const char *(*obstacle)(struct state *state);
    /*
     * Pushes what `start` will pop, given the index of the table of options. This is the place to
     * allocate on the Lua heap, which may raise an error and run finalizers.
     */
    void (*prepare)(lua_State *L, const struct options *options, int table);
    /* The C API has worked since the last event. With L, it has also made and ended a call. */
    void (*skip_own_work)(struct recorder *recorder, lua_State *L);
    /* What to tell the user if the store has nothing in it, or NULL. */
    const char *(*why_empty)(const struct store *store, const struct options *options);
};

#endif
