/*
 * lua-callgrind for programs that embed Lua. Build with `pkg-config lua-callgrind-5.4`, or -5.1,
 * -5.2, -5.3 or -luajit.
 *
 * No function here raises a Lua error, ends the process, changes the Lua stack or shows in a
 * profile. Each may be called with no Lua running, or from a C function that Lua has called. Like
 * those of lauxlib, they assume five free slots on the stack.
 *
 * A Lua state has one recording at a time. States on different threads are independent.
 */
#ifndef LUA_CALLGRIND_H
#define LUA_CALLGRIND_H

#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

struct lua_State;

typedef enum lua_callgrind_status {
    LUA_CALLGRIND_OK = 0,
    LUA_CALLGRIND_BAD_ARGUMENT = 1, /* such as an unknown option or event */
    LUA_CALLGRIND_ALREADY_STARTED = 2,
    LUA_CALLGRIND_NOT_STARTED = 3,
    LUA_CALLGRIND_NO_MEMORY = 4,
    LUA_CALLGRIND_FAILED = 5 /* anything else, such as a file that cannot be written */
} lua_callgrind_status;

/* Why the latest call on this OS thread to fail did so. Lasts until another one fails. */
const char *lua_callgrind_message(void);

/*
 * Options have the names and values that they have in Lua, and are checked when they are used.
 * Strings are copied. If a setter fails, so does every later use of those options.
 */
typedef struct lua_callgrind_options lua_callgrind_options;

/* NULL if memory runs out. */
lua_callgrind_options *lua_callgrind_options_new(void);
void lua_callgrind_options_free(lua_callgrind_options *options);

lua_callgrind_status lua_callgrind_set_string(lua_callgrind_options *options, const char *name,
                                              const char *value);
lua_callgrind_status lua_callgrind_set_boolean(lua_callgrind_options *options, const char *name,
                                               int value);
lua_callgrind_status lua_callgrind_set_number(lua_callgrind_options *options, const char *name,
                                              double value);

/* Adds an item to an option that is a list, such as "events". */
lua_callgrind_status lua_callgrind_append(lua_callgrind_options *options, const char *name,
                                          const char *item);

/*
 * Below, L is the thread that is running, or the main thread if none is. `options` may be NULL.
 * `path` may be NULL too; otherwise it gets the name of the file, for the caller to free(), or NULL
 * if there is no file.
 */

/* Makes `require "callgrind"` load this library, so that Lua and C share the recording. */
lua_callgrind_status lua_callgrind_preload(struct lua_State *L);

lua_callgrind_status lua_callgrind_start(struct lua_State *L, const lua_callgrind_options *options);

/* Ends the recording and writes its file. If that fails, lua_callgrind_write can still save it. */
lua_callgrind_status lua_callgrind_stop(struct lua_State *L, char **path);

lua_callgrind_status lua_callgrind_pause(struct lua_State *L);
lua_callgrind_status lua_callgrind_resume(struct lua_State *L);

/* Whether a recording is under way, paused or not. */
int lua_callgrind_running(struct lua_State *L);

/* Writes the recording's file now, and goes on recording. */
lua_callgrind_status lua_callgrind_dump(struct lua_State *L, char **path);

/*
 * After a full collection, writes what the state holds and who holds it. It needs no recording.
 * The options are "file", "overwrite", "format" and "event".
 */
lua_callgrind_status lua_callgrind_heap(struct lua_State *L, const lua_callgrind_options *options,
                                        char **path);

/*
 * As the Lua functions of these names. They do nothing, and succeed, while no recording needs them.
 * A NULL label ends the one that L has.
 */
lua_callgrind_status lua_callgrind_frame(struct lua_State *L);
lua_callgrind_status lua_callgrind_mark(struct lua_State *L, const char *text);
lua_callgrind_status lua_callgrind_counter(struct lua_State *L, const char *name, double value);
lua_callgrind_status lua_callgrind_label(struct lua_State *L, const char *text);

/* These two read the recording that is under way, or else the latest one. */

/* The options are "format", "event", "source" and "overwrite". */
lua_callgrind_status lua_callgrind_write(struct lua_State *L, const char *file,
                                         const lua_callgrind_options *options, char **path);

/* `event` is such a name as "Instructions" or "Live", or NULL for the profile's first. */
lua_callgrind_status lua_callgrind_total(struct lua_State *L, const char *event, uint64_t *total);

/*
 * For a host that is linked into one file with Lua 5.1 to 5.5, to call before lua_resume. Those
 * hook each coroutine on its own, and this spares the search for older ones. With no recording it
 * does nothing.
 */
lua_callgrind_status lua_callgrind_announce(struct lua_State *coroutine);

#ifdef __cplusplus
}
#endif

#endif
