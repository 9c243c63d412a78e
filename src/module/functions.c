/* `start`, `stop` and the other functions of the module, but for `measure` and the notes. */
#include "module/functions.h"

#include <stdlib.h>

#include "module/lua_options.h"
#include "module/measure.h"
#include "module/owner.h"
#include "module/profile_object.h"
#include "module/steering.h"
#include "os/file.h"
#include "record/heap.h"
#include "record/results.h"

static int start(lua_State *L) {
    struct holder *holder = lcg_holder(L);
    /* A start that deferred to an owner is forgotten once that owner has gone. */
    holder->start_ignored &= holder->owner != NULL;
    if (lcg_defers_to_owner(L)) {
        holder->ignored_options = lcg_read_options(L, 1);
        holder->ignored_options.file = NULL;
        holder->start_ignored = true;
    } else {
        lcg_check_idle(L);
        struct options options = lcg_read_options(L, 1);
        lcg_start(L, &options, 1);
    }
    return 0;
}

/* A path is copied before anything is pushed, as a finalizer could then free it. */
enum { PATH_SIZE = 8192 };

/* Puts the path, or true if it is empty, before the profile on top of the stack. */
static int return_with_path(lua_State *L, const char *path) {
    if (*path) {
        lua_pushstring(L, path);
    } else {
        lua_pushboolean(L, true);
    }
    lua_insert(L, -2);
    return 2;
}

static int return_failure(lua_State *L, const struct error *error) {
    lua_pushnil(L);
    lua_pushstring(L, error->message);
    return 2;
}

/* What `stop` and `dump` return. `error` is NULL unless they have failed. */
static int push_outcome(lua_State *L, struct recording *recording, const struct error *error) {
    if (error) {
        return return_failure(L, error);
    }
    char path[PATH_SIZE];
    const char *written = lcg_recording_path(recording);
    snprintf(path, sizeof path, "%s", written ? written : "");
    lcg_push_profile(L, recording);
    return return_with_path(L, path);
}

static bool is_stream(const char *file) {
    enum file_kind kind;
    return lcg_file_kind(file, &kind) == 0 && kind == FILE_STREAM;
}

/*
 * Programs read what `stop` and `dump` return, so they get the owner's file and profile. The first
 * stop writes that file, to settle its name. A stream would get two profiles, so it has to wait.
 */
static int push_owners_outcome(lua_State *L, bool is_dump) {
    const struct holder *holder = lcg_holder(L);
    struct profiler *profiler = holder->profiler;
    const struct recording *owned = lcg_profiler_owned(profiler);
    const char *file = owned ? lcg_recording_options(owned)->file : NULL;
    if (file && owned == lcg_profiler_current(profiler) && !lcg_profiler_why_busy(profiler) &&
        (is_dump || !lcg_recording_was_written(owned)) && !is_stream(file)) {
        lcg_profiler_dump(profiler, L, &(struct error){0});
    }
    char path[PATH_SIZE];
    const char *written = owned ? lcg_recording_path(owned) : NULL;
    snprintf(path, sizeof path, "%s", written ? written : file ? file : "");
    lcg_push_owners_profile(L, &holder->ignored_options);
    return return_with_path(L, path);
}

static int stop(lua_State *L) {
    struct error error;
    struct holder *holder = lcg_holder(L);
    if (lcg_defers_to_owner(L)) {
        holder->start_ignored = false;
        holder->stop_ignored = true;
        return push_owners_outcome(L, false);
    }
    struct profiler *profiler = lcg_check_running(L, "stop");
    holder->stop_ignored = false;
    bool ok = lcg_profiler_stop(profiler, L, &error);
    return push_outcome(L, lcg_profiler_last(profiler), ok ? NULL : &error);
}

static int dump(lua_State *L) {
    struct error error;
    if (lcg_defers_to_owner(L)) {
        return push_owners_outcome(L, true);
    }
    struct profiler *profiler = lcg_check_running(L, "dump");
    bool ok = lcg_profiler_dump(profiler, L, &error);
    return push_outcome(L, lcg_profiler_current(profiler), ok ? NULL : &error);
}

static int heap(lua_State *L) {
    struct error error;
    char path[PATH_SIZE];
    struct heap_outcome outcome;
    struct heap_options options = lcg_read_heap_options(L, 1);
    const struct profile **profile = lcg_push_heap_profile(L);
    if (!(*profile = lcg_profile_heap(L, &options, lcg_profile_class(L), &outcome, &error))) {
        return return_failure(L, &error);
    }
    snprintf(path, sizeof path, "%s", outcome.path ? outcome.path : "");
    free(outcome.path);
    if (!outcome.has_collected) {
        lcg_pack_heap_profile(L);
    }
    return return_with_path(L, path);
}

static int pause_recording(lua_State *L) {
    if (!lcg_defers_to_owner(L)) {
        lcg_profiler_pause(lcg_check_running(L, "pause"), L);
    }
    return 0;
}

static int resume_recording(lua_State *L) {
    struct error error;
    if (!lcg_defers_to_owner(L) &&
        !lcg_profiler_resume(lcg_check_running(L, "resume"), L, &error)) {
        luaL_error(L, "callgrind cannot resume: %s", error.message);
    }
    return 0;
}

static int running(lua_State *L) {
    lua_pushboolean(L, lcg_if_running(L) != NULL);
    return 1;
}

static int can_sample(lua_State *L) {
    const char *obstacle = lcg_profiler_obstacle(lcg_holder_profiler(L), MODE_SAMPLE);
    lua_pushboolean(L, !obstacle);
    if (obstacle) {
        lua_pushstring(L, obstacle);
    }
    return obstacle ? 2 : 1;
}

static int last(lua_State *L) {
    const struct holder *holder = lcg_holder(L);
    if (holder->stop_ignored && !lcg_is_owners_copy(L)) {
        lcg_push_owners_profile(L, &holder->ignored_options);
    } else if (lcg_profiler_last(holder->profiler)) {
        lcg_push_profile(L, lcg_profiler_last(holder->profiler));
    } else {
        lua_pushnil(L);
    }
    return 1;
}

const luaL_Reg lcg_module_functions[] = {
    {"start", start},
    {"stop", stop},
    {"pause", pause_recording},
    {"resume", resume_recording},
    {"dump", dump},
    {"heap", heap},
    {"running", running},
    {"measure", lcg_measure},
    {"last", last},
    {"can_sample", can_sample},
    {NULL, NULL},
};
