/* The Lua module `callgrind`. */
#include "module/module.h"

#include <stdlib.h>

#include "base/text.h"
#include "module/glue.h"
#include "module/holder.h"
#include "module/options.h"
#include "module/profile_object.h"

/* The profiler if a recording is under way, and else NULL. */
static struct profiler *if_running(lua_State *L) {
    struct profiler *profiler = lcg_holder(L)->profiler;
    return profiler && profiler->current ? profiler : NULL;
}

static const char *why_busy(lua_State *L) {
    const struct profiler *profiler = lcg_holder(L)->profiler;
    return profiler ? lcg_profiler_why_busy(profiler) : NULL;
}

static void check_not_busy(lua_State *L, const char *action) {
    if (why_busy(L)) {
        lcg_raise(L, lua_pushfstring(L, BUSY_FORMAT, action, why_busy(L)));
    }
}

/* No Lua code may run between this and the use of what it returns. */
static struct profiler *check_running(lua_State *L, const char *action) {
    check_not_busy(L, action);
    if (!if_running(L)) {
        lcg_raise(L, lua_pushfstring(L, NOT_STARTED_FORMAT, action));
    }
    return if_running(L);
}

static void check_idle(lua_State *L) {
    if (if_running(L)) {
        lcg_raise(L, ALREADY_STARTED);
    }
    check_not_busy(L, "start");
}

/* Whether the running function is the copy that the code for a host has. */
static bool is_owners_copy(lua_State *L) {
    return lua_istable(L, lua_upvalueindex(1));
}

static bool defers_to_owner(lua_State *L) {
    struct holder *holder = lcg_holder(L);
    if (is_owners_copy(L)) {
        return false;
    }
    if (holder->owner && !holder->told_of_owner) {
        holder->told_of_owner = true;
        lcg_notice("%s is recording, so the program's own start and stop do nothing.",
                   holder->owner);
    }
    return holder->owner || holder->start_ignored;
}

bool lcg_module_start(lua_State *L, const struct options *options, struct error *error) {
    if (options->capture) {
        lua_pushliteral(L, "capture");
        lua_rawget(L, options->capture);
        luaL_checktype(L, -1, LUA_TTABLE);
        lcg_samples_push_tables(L, lua_gettop(L));
        lua_remove(L, -1 - CAPTURE_SLOTS);
    }
    struct profiler *profiler = lcg_module_profiler(L);
    check_idle(L);
    return lcg_profiler_start(profiler, L, options, error);
}

static void begin(lua_State *L, const struct options *options) {
    struct error error;
    if (!lcg_module_start(L, options, &error)) {
        luaL_error(L, "callgrind cannot start: %s", error.message);
    }
}

static int start(lua_State *L) {
    struct holder *holder = lcg_holder(L);
    holder->start_ignored &= holder->owner != NULL;
    if (defers_to_owner(L)) {
        holder->ignored_options = lcg_read_options(L, 1);
        holder->ignored_options.file = NULL;
        holder->start_ignored = true;
    } else {
        check_idle(L);
        struct options options = lcg_read_options(L, 1);
        begin(L, &options);
    }
    return 0;
}

/* A copy of a path, which a finalizer could free while it is being pushed. Empty for none. */
struct path {
    char text[8192];
};

static void copy_path(struct path *copy, const char *path) {
    size_t length = path ? strnlen(path, sizeof copy->text - 1) : 0;
    memcpy(copy->text, path ? path : "", length);
    copy->text[length] = '\0';
}

/* Puts it before the profile that is on top of the stack, and returns the two. */
static int return_with_path(lua_State *L, const struct path *path) {
    if (path->text[0]) {
        lua_pushstring(L, path->text);
    } else {
        lua_pushboolean(L, true);
    }
    lua_insert(L, -2);
    return 2;
}

static int push_outcome(lua_State *L, struct recording *recording, const struct error *error) {
    if (error) {
        lua_pushnil(L);
        lua_pushstring(L, error->message);
        return 2;
    }
    struct path path;
    copy_path(&path, recording->path);
    lcg_push_profile(L, recording);
    return return_with_path(L, &path);
}

static bool goes_to_stream(const struct recording *recording) {
    enum file_kind kind;
    return lcg_file_kind(recording->options.file, &kind) == 0 && kind == FILE_STREAM;
}

/*
 * Programs read what `stop` and `dump` return, so they get the owner's file and profile. The first
 * stop writes that file, to settle its name. A stream would get two profiles, so it has to wait.
 */
static int push_owners_outcome(lua_State *L, bool is_dump) {
    const struct holder *holder = lcg_holder(L);
    struct profiler *profiler = holder->profiler;
    const struct recording *owned = profiler ? profiler->owned : NULL;
    if (owned && owned == profiler->current && owned->options.file && !why_busy(L) &&
        (is_dump || !owned->written_at) && !goes_to_stream(owned)) {
        lcg_profiler_dump(profiler, L, &(struct error){0});
    }
    struct path path;
    copy_path(&path, !owned ? NULL : owned->path ? owned->path : owned->options.file);
    lcg_push_owners_profile(L, &holder->ignored_options);
    return return_with_path(L, &path);
}

static int stop(lua_State *L) {
    struct error error;
    struct holder *holder = lcg_holder(L);
    if (defers_to_owner(L)) {
        holder->start_ignored = false;
        holder->stop_ignored = true;
        return push_owners_outcome(L, false);
    }
    struct profiler *profiler = check_running(L, "stop");
    holder->stop_ignored = false;
    bool ok = lcg_profiler_stop(profiler, L, &error);
    return push_outcome(L, profiler->last, ok ? NULL : &error);
}

static int dump(lua_State *L) {
    struct error error;
    if (defers_to_owner(L)) {
        return push_owners_outcome(L, true);
    }
    struct profiler *profiler = check_running(L, "dump");
    bool ok = lcg_profiler_dump(profiler, L, &error);
    return push_outcome(L, profiler->current, ok ? NULL : &error);
}

static int pause_recording(lua_State *L) {
    if (!defers_to_owner(L)) {
        lcg_profiler_pause(check_running(L, "pause"), L);
    }
    return 0;
}

static int resume_recording(lua_State *L) {
    struct error error;
    if (!defers_to_owner(L) && !lcg_profiler_resume(check_running(L, "resume"), L, &error)) {
        luaL_error(L, "callgrind cannot resume: %s", error.message);
    }
    return 0;
}

static int running(lua_State *L) {
    lua_pushboolean(L, if_running(L) != NULL);
    return 1;
}

static int can_sample(lua_State *L) {
    const char *obstacle = lcg_sampler_obstacle(&lcg_module_profiler(L)->sampler);
    lua_pushboolean(L, !obstacle);
    if (obstacle) {
        lua_pushstring(L, obstacle);
    }
    return obstacle ? 2 : 1;
}

static int last(lua_State *L) {
    const struct holder *holder = lcg_holder(L);
    if (holder->stop_ignored && !is_owners_copy(L)) {
        lcg_push_owners_profile(L, &holder->ignored_options);
    } else if (holder->profiler && holder->profiler->last) {
        lcg_push_profile(L, holder->profiler->last);
    } else {
        lua_pushnil(L);
    }
    return 1;
}

/* Makes room for calls, so that a function that allocates nothing is not charged for that. */
static int warm_up(lua_State *L) { /* NOLINT(misc-no-recursion) */
    enum { SLOTS = 400 };
    lua_Integer levels = lua_tointeger(L, 1);
    lua_checkstack(L, SLOTS);
    if (levels > 0) {
        lua_pushvalue(L, 2);
        lua_pushinteger(L, levels - 1);
        lua_pushvalue(L, 2);
        lua_call(L, 2, 0);
    }
    return 0;
}

static bool is_callable(lua_State *L, int index) {
    bool has_call = luaL_getmetafield(L, index, "__call");
    lua_pop(L, has_call);
    return has_call || lua_isfunction(L, index);
}

static int measure_now(lua_State *L) {
    enum { WARM_LEVELS = 24 };
    check_idle(L);
    if (lua_gettop(L) == 0 || is_callable(L, 1) || !(lua_istable(L, 1) || lua_isnil(L, 1))) {
        lua_pushnil(L);
        lua_insert(L, 1);
    }
    struct options options = lcg_read_measure_options(L, 1);
    if (lua_gettop(L) < 2 || !is_callable(L, 2)) {
        luaL_error(L, "callgrind.measure needs a function, not %s", luaL_typename(L, 2));
    }
    lcg_module_profiler(L); /* made before the warm-up, as making it may shrink the stack */
    if (options.counters & 1 << COUNTER_ALLOCATED) {
        lua_pushcfunction(L, warm_up);
        lua_pushinteger(L, WARM_LEVELS);
        lua_pushvalue(L, -2);
        lua_pop(L, lua_pcall(L, 2, 0, 0) != 0);
    }
    begin(L, &options);
    int status = lua_pcall(L, lua_gettop(L) - 2, LUA_MULTRET, 0);
    struct profiler *profiler = lcg_module_profiler(L);
    struct error error;
    bool ok = !profiler->current || lcg_profiler_stop(profiler, L, &error);
    lcg_holder(L)->stop_ignored = false;
    if (status != 0) {
        return lua_error(L);
    }
    if (!ok) {
        luaL_error(L, "callgrind cannot measure: %s", error.message);
    }
    luaL_checkstack(L, LUA_MINSTACK, NULL); /* which runs no finalizer */
    lcg_push_profile(L, profiler->last);
    lua_replace(L, 1);
    return lua_gettop(L);
}

/* A program cannot know that a command or a key is recording it, so that must not be an error. */
static int measure(lua_State *L) {
    if (!lcg_holder(L)->owner) {
        return measure_now(L);
    }
    lua_pushcfunction(L, measure_now);
    struct profiler *profiler = if_running(L);
    if (!profiler || profiler->aside || why_busy(L)) {
        lua_pop(L, 1);
        return measure_now(L);
    }
    lua_insert(L, 1);
    if (!lcg_catalog_hide(&profiler->workshop.catalog, measure_now)) {
        return lcg_raise(L, OUT_OF_MEMORY);
    }
    lcg_profiler_set_aside(profiler, L);
    int status = lua_pcall(L, lua_gettop(L) - 1, LUA_MULTRET, 0);
    if (lcg_holder(L)->profiler && profiler->aside && !profiler->current) {
        lcg_profiler_take_up(profiler, L);
    }
    return status == 0 ? lua_gettop(L) : lua_error(L);
}

const luaL_Reg lcg_module_functions[] = {
    {"start", start},
    {"stop", stop},
    {"pause", pause_recording},
    {"resume", resume_recording},
    {"dump", dump},
    {"running", running},
    {"measure", measure},
    {"last", last},
    {"can_sample", can_sample},
    {NULL, luaopen_callgrind},
};

struct profiler *lcg_module_profiler(lua_State *L) {
    if (!lcg_holder(L)->profiler) {
        lcg_prepare_profiles(L);
    }
    return lcg_holder_profiler(L, (const luaL_Reg *[]){lcg_module_functions, lcg_glue_functions,
                                                       lcg_profile_methods, NULL});
}

void lcg_module_reserve(lua_State *L, const char *owner) {
    struct holder *holder = lcg_holder(L);
    if (!holder->ignored_options.format) { /* for a stop with no start */
        holder->ignored_options = lcg_read_options(L, lua_gettop(L) + 1);
        holder->ignored_options.file = NULL;
    }
    holder->owner = owner;
    if (owner && if_running(L)) {
        lcg_profiler_own(holder->profiler);
    }
}

int luaopen_callgrind(lua_State *L) {
    lcg_holder(L); /* now, so that it outlives the finalizers of whatever the program makes later */
    lua_newtable(L);
    for (const luaL_Reg *function = lcg_module_functions; function->name; function++) {
        lua_pushcfunction(L, function->func);
        lua_setfield(L, -2, function->name);
    }
    lua_newtable(L);
    lua_pushcfunction(L, lcg_glue_index);
    lua_setfield(L, -2, "__index");
    lua_setmetatable(L, -2);
    return 1;
}
