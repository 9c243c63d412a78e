/*
 * The profiler of one Lua state, as the module sees it: the life cycle of its recordings. What they
 * have gathered is read through results.h, and the frames of a game are marked through frames.h.
 */
#ifndef LCG_RECORD_PROFILER_H
#define LCG_RECORD_PROFILER_H

#include "base/error.h"
#include "options/options.h"
#include "vm/compat.h"

struct profiler;
struct recording;

/* profiler.c */

/* NULL when memory runs out. */
struct profiler *lcg_profiler_new(void);

/*
 * Both may raise an error, after which the profiler can only be closed. The first may run
 * finalizers, and the second makes it the state's one profiler.
 */
void lcg_profiler_prepare(struct profiler *profiler, lua_State *L);
void lcg_profiler_register(struct profiler *profiler, lua_State *L);

/* Ends its recordings, writes all that is unwritten, and frees it. It may be NULL. */
void lcg_profiler_close(struct profiler *profiler, lua_State *L);

/* The script has ended in an error, so what is written from now on lacks the rest of its work. */
void lcg_profiler_note_death(struct profiler *profiler, lua_State *L);

/* Notes why LuaJIT gives up on code from now on, and not only during a sampled recording. */
void lcg_profiler_watch_compiler(struct profiler *profiler, lua_State *L);

/* A command that steers the state from outside. None of these may use Lua. */
struct overseer {
    /* As those of struct exit_handler. */
    uint64_t (*next_chore)(void *data);
    void (*do_chores)(void *data);
    void (*after_fork)(void *data);
    void (*on_close)(void *data); /* after the last write */
    void *data;
};

void lcg_profiler_oversee(struct profiler *profiler, struct overseer overseer);

/* NULL where that is unknown. */
lua_State *lcg_profiler_main_thread(const struct profiler *profiler);

/* Whether L may be running a finalizer. */
bool lcg_profiler_is_collecting(const struct profiler *profiler, lua_State *L);

/*
 * For a signal handler on the state's thread: calls `errand` as the main thread's hook, unless the
 * program has one of its own. The second takes it off a thread again.
 */
void lcg_profiler_send_errand(struct profiler *profiler, lua_Hook errand);
void lcg_profiler_end_errand(lua_State *L, lua_Hook errand);

/* See record/hook/entries.h. It may be called again when more code has been loaded. */
void lcg_listen_to_entries(void (*listener)(lua_State *L, lua_State *resumer, int callee));

/* These three return false when memory runs out. */

/* Keeps a C function out of every profile. */
bool lcg_profiler_hide(struct profiler *profiler, lua_CFunction function);

/* Sets the folder in which the source of relative chunk names is. */
bool lcg_profiler_set_root(struct profiler *profiler, const char *folder);

/* For a coroutine that is older than the recording, and that the host will resume from C. */
bool lcg_profiler_announce(struct profiler *profiler, lua_State *thread);

/* life_cycle.c. Those that only ask also take NULL, for a profiler that has not been made. */

/* The recording under way, paused or not; the last that was stopped; and the one that is owned. */
struct recording *lcg_profiler_current(const struct profiler *profiler);
struct recording *lcg_profiler_last(const struct profiler *profiler);
struct recording *lcg_profiler_owned(const struct profiler *profiler);

bool lcg_profiler_is_paused(const struct profiler *profiler);

/* Why it cannot be started, stopped or steered just now, as the end of a sentence; or NULL. */
const char *lcg_profiler_why_busy(const struct profiler *profiler);

/* Why a recording in that mode could not start, or NULL. */
const char *lcg_profiler_obstacle(struct profiler *profiler, enum mode mode);

/* Pushes what a start with these options needs. May raise an error, and run finalizers. */
void lcg_profiler_prepare_start(lua_State *L, const struct options *options, int table);

/*
 * Starts a recording, and pops what lcg_profiler_prepare_start pushed. A failure may leave some of
 * that, and changes nothing else. The profiler must not be busy, and no recording under way.
 */
bool lcg_profiler_start(struct profiler *profiler, lua_State *L, const struct options *options,
                        struct error *error);

/* The rest need a recording under way, and a profiler that is not busy. */

/* Ends it, whatever else fails. It is then the last one. */
bool lcg_profiler_stop(struct profiler *profiler, lua_State *L, struct error *error);

/*
 * Brings it up to this moment, which may run the program's formatters. The second also writes it.
 */
void lcg_profiler_flush(struct profiler *profiler, lua_State *L);
bool lcg_profiler_dump(struct profiler *profiler, lua_State *L, struct error *error);

void lcg_profiler_pause(struct profiler *profiler, lua_State *L);
bool lcg_profiler_resume(struct profiler *profiler, lua_State *L, struct error *error);

/* Told of the last try to write a file, perhaps from an exit handler. It may not use Lua. */
typedef void last_write_listener(void *data, struct recording *recording);

/*
 * Marks the recording under way as a command's or a key's. It then outlasts its stop, until another
 * one is so marked. The listener may be NULL.
 */
void lcg_profiler_own(struct profiler *profiler, last_write_listener *listener, void *data);

/* Lets other recordings start and stop. None is then under way, until the next call. */
void lcg_profiler_suspend(struct profiler *profiler, lua_State *L);

/* These two may be called at any time. */

/* Goes on with the recording that was last suspended, unless another one is under way. */
void lcg_profiler_continue(struct profiler *profiler, lua_State *L);

/*
 * For the C API, which works in a frame of the host's: what has been spent since the last event was
 * the profiler's own. L is the thread if that work has made a call in it, and else NULL.
 */
void lcg_profiler_skip_own_work(struct profiler *profiler, lua_State *L);

#endif
