/* The life cycle of recordings in one Lua state. */
#ifndef LCG_RECORD_PROFILER_H
#define LCG_RECORD_PROFILER_H

#include "os/at_exit.h"
#include "record/recording.h"
#include "record/tracer.h"

/* Told when a recording ends, which may be at exit: neither may use Lua. */
struct onlooker {
    void (*before_stop)(void);
    void (*after_stop)(struct recording *recording, const char *path); /* NULL if none is written */
};

struct profiler {
    struct recording *current;
    const struct onlooker *onlooker; /* or NULL */
    bool warned_of_write;
    struct exit_duty exit_duty;
    struct tracer tracer;
    struct workshop workshop;
};

/* The profiler must be all zeroes. May raise an error, after which it can only be closed. */
void lcg_profiler_init(struct profiler *profiler, lua_State *L);

/* Ends and writes the recording, if there is one. L is NULL at exit. */
void lcg_profiler_finish(struct profiler *profiler, lua_State *L);

/* Writes what is still open. */
void lcg_profiler_close(struct profiler *profiler, lua_State *L);

/* After a failure nothing has changed. */
bool lcg_profiler_start(struct profiler *profiler, lua_State *L, const struct options *options,
                        struct error *error);

/* Ends the recording, whatever else fails. Sets *path, for the caller to free, if it wrote one. */
bool lcg_profiler_stop(struct profiler *profiler, lua_State *L, char **path, struct error *error);

#endif
