/* The life cycle of recordings in one Lua state. */
#ifndef LCG_RECORD_PROFILER_H
#define LCG_RECORD_PROFILER_H

#include "os/at_exit.h"
#include "record/recording.h"
#include "record/sampler.h"
#include "record/tracer.h"

/* Told when a recording ends, which may be at exit: neither may use Lua. */
struct onlooker {
    void (*before_stop)(void);
    void (*after_stop)(struct recording *recording);
};

struct profiler {
    struct recording *current;
    struct recording *last;         /* that has been stopped; it lasts until another one is */
    struct recording *accumulating; /* a list; these last as long as the state */
    struct recording *excerpt;      /* the latest, which someone may still be copying */
    bool paused;
    struct recording *aside; /* stopped for a while, to let another one run */
    bool aside_was_paused;
    bool formatting; /* the program's formatters are running, and may not start or stop anything */
    const struct onlooker *onlooker; /* or NULL */
    bool warned_of_write, warned_of_no_samples;
    struct exit_duty exit_duty;
    struct tracer tracer;
    struct sampler sampler;
    struct workshop workshop;
};

/* The profiler must be all zeroes. May raise an error, after which it can only be closed. */
void lcg_profiler_init(struct profiler *profiler, lua_State *L);

/* Ends the recording, if there is one, and writes all that is unwritten. L is NULL at exit. */
void lcg_profiler_finish(struct profiler *profiler, lua_State *L);
void lcg_profiler_close(struct profiler *profiler, lua_State *L);

/* After a failure nothing has changed. With `capture` it may raise an error. */
bool lcg_profiler_start(struct profiler *profiler, lua_State *L, const struct options *options,
                        struct error *error);

/* The rest need a recording under way. */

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
