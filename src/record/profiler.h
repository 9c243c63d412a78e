/* The life cycle of recordings in one Lua state. */
#ifndef LCG_RECORD_PROFILER_H
#define LCG_RECORD_PROFILER_H

#include "os/at_exit.h"
#include "os/signals.h"
#include "record/recording.h"
#include "record/sampler.h"
#include "record/tracer.h"

struct profiler {
    struct recording *current;
    struct recording *last;         /* that has been stopped; it lasts until another one is */
    struct recording *accumulating; /* a list; these last as long as the state */
    struct recording *excerpt;      /* the latest, which someone may still be copying */
    bool paused;
    struct recording *aside; /* stopped for a while, to let another one run */
    bool aside_was_paused;
    struct recording *owned; /* the latest that a command or a key has made; it outlasts `last` */
    void (*after_last_write)(struct recording *owned); /* or NULL; it may not use Lua */
    unsigned changes; /* under way, which may run the program's formatters and hooks */
    bool formatting;
    struct signal_claim signals;
    bool warned_of_write, warned_of_no_samples;
    struct exit_duty exit_duty;
    struct tracer tracer;
    struct sampler sampler;
    struct workshop workshop;
};

/*
 * The profiler must be all zeroes. Both may raise an error, after which it can only be closed. The
 * first may run finalizers, and the second makes it the state's one profiler.
 */
void lcg_profiler_prepare(struct profiler *profiler, lua_State *L);
void lcg_profiler_register(struct profiler *profiler, lua_State *L);

/* Why it cannot be started, stopped or steered just now, as the end of a sentence; or NULL. */
const char *lcg_profiler_why_busy(const struct profiler *profiler);

/* Ends the recording, if there is one, and writes all that is unwritten. */
void lcg_profiler_close(struct profiler *profiler, lua_State *L);

/*
 * It must be idle and not busy. With `capture`, the tables of lcg_samples_push_tables are on top of
 * the stack, and are popped. After a failure nothing has changed.
 */
bool lcg_profiler_start(struct profiler *profiler, lua_State *L, const struct options *options,
                        struct error *error);

/* The rest need a recording under way, and a profiler that is not busy. */

/* Makes the current recording the `owned` one. */
void lcg_profiler_own(struct profiler *profiler);

/* Ends it, whatever else fails. It is then `last`, and its `path` is the file, if it has one. */
bool lcg_profiler_stop(struct profiler *profiler, lua_State *L, struct error *error);

bool lcg_profiler_dump(struct profiler *profiler, lua_State *L, struct error *error);

/* Brings the current recording up to this moment. */
void lcg_profiler_catch_up(struct profiler *profiler, lua_State *L);

void lcg_profiler_pause(struct profiler *profiler, lua_State *L);
bool lcg_profiler_resume(struct profiler *profiler, lua_State *L, struct error *error);

/* Lets other recordings start and stop, until lcg_profiler_take_up, which needs none under way. */
void lcg_profiler_set_aside(struct profiler *profiler, lua_State *L);
void lcg_profiler_take_up(struct profiler *profiler, lua_State *L);

/* For a coroutine that is older than the recording, and that the host will resume from C. */
bool lcg_profiler_announce(struct profiler *profiler, lua_State *thread);

#endif
