/* One recording: its options, what it has gathered, its profile and its file. */
#ifndef LCG_RECORD_RECORDING_H
#define LCG_RECORD_RECORDING_H

#include "record/profiler.h"
#include "record/recorder.h"
#include "record/shared_profile.h"

/* The profiles of workers, each held, which are added to that of their leader. */
struct guests {
    ARRAY(const struct profile *) all;
};

void lcg_guests_free(struct guests *guests);

struct recording {
    struct state *state;
    struct options options; /* its file is the destination's pattern */
    struct store store;
    const struct recorder_ops *ops;

    /* From its start to its stop, it is on the profiler's stack and has a recorder. */
    struct recorder *recorder;
    struct recording *below;
    bool is_paused;    /* as the program sees it */
    bool is_suspended; /* to let the recordings above it run; its recorder is released */

    uint32_t named_nodes, named_in; /* how many have names, and from which scan */
    bool uses_scan;                 /* some of those names do */
    uint64_t started_at;            /* or when it last caused a scan */
    const struct profile *profile;  /* of the store as it is, or NULL until that is needed */

    struct destination destination;
    long process;        /* the one that last added to it */
    bool is_unwritten;   /* it has something that its file lacks */
    uint64_t written_at; /* the time of the last try, or 0 */
    long written_by;     /* the process; a forked child cannot rely on its parent's write */
    char *path;          /* from that try; NULL if it failed, and then `failure` says why */
    struct error failure;

    last_write_listener *listener; /* or NULL */
    void *listener_data;

    uint64_t period_ends; /* with `every`, by lcg_clock */
    bool is_inherited;    /* from the parent of a fork, whose costs it has dropped */

    unsigned round; /* that it is a worker's part of, or 0 */
    struct guests guests;

    struct recording *next_accumulating;
};

/* NULL on failure, such as a file that could not be written. */
struct recording *lcg_recording_new(struct state *state, const struct options *options,
                                    struct error *error);
void lcg_recording_free(struct recording *recording);

/* To be called when the store has grown. With `may_scan` it looks for names in the Lua state. */
void lcg_recording_changed(struct recording *recording, bool may_scan);

/* To be called before its profile is made, inside the gate. L may be NULL. */
void lcg_recording_settle(struct recording *recording, lua_State *L);

/* The rest use no Lua state. */

/*
 * The profile never changes, and lasts until it is released, whatever becomes of the recording.
 * Check its `failure` first. For a NULL recording, that is a lack of memory.
 */
const struct profile *lcg_recording_hold_profile(struct recording *recording);

/* The same, but made anew, and with only that much of the timeline. Guests need all of it. */
const struct profile *lcg_recording_make_profile(struct recording *recording,
                                                 struct entry_span entries);

/* Drops all that it has gathered. */
void lcg_recording_empty(struct recording *recording);

/* Does nothing if it has no file. */
void lcg_recording_write(struct recording *recording);

#endif
