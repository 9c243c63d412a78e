#include "module/profile_object.h"

#include <stdlib.h>

#include "format/callgrind.h"
#include "format/read.h"
#include "model/merge.h"
#include "module/holder.h"
#include "module/module.h"
#include "module/profile_work.h"

#define PROFILE_TYPE "_callgrind.profile"

/*
 * A finished profile is kept as a callgrind file inside the object. The collector then knows its
 * size, and a game that drops one in every frame does not pile them up.
 */
struct profile_object {
    struct recording *live; /* or NULL */
    bool is_owners;
    struct options asked; /* if so */
    size_t length;
    char text[];
};

static void push_metatable(lua_State *L) {
    luaL_getmetatable(L, PROFILE_TYPE);
    if (lua_isnil(L, -1)) {
        lua_pop(L, 1);
        lua_newtable(L);
        for (const luaL_Reg *method = lcg_profile_methods; method->name; method++) {
            lua_pushcfunction(L, method->func);
            lua_setfield(L, -2, method->name);
        }
        lua_pushvalue(L, -1);
        lua_setfield(L, -2, "__index");
        lua_pushvalue(L, -1);
        lua_setfield(L, LUA_REGISTRYINDEX, PROFILE_TYPE);
    }
}

static struct profile_object *push_object(lua_State *L, struct recording *live,
                                          const struct output *text) {
    struct profile_object *object = lua_newuserdata(L, sizeof *object + text->length);
    object->live = live;
    object->is_owners = false;
    object->length = text->length;
    memcpy(object->text, lcg_output_text(text), text->length);
    push_metatable(L);
    lua_setmetatable(L, -2);
    return object;
}

int lcg_perform_work(lua_State *L) {
    struct work *work = lua_touserdata(L, 1);
    work->perform(L, work);
    return 1;
}

/* On Lua 5.1, pushing a C function allocates, so the registry keeps this one. */
static const char performer_key;

static void push_performer(lua_State *L) {
    lua_pushlightuserdata(L, (void *)&performer_key);
    lua_rawget(L, LUA_REGISTRYINDEX);
}

void lcg_prepare_profiles(lua_State *L) {
    push_performer(L);
    if (lua_isnil(L, -1)) {
        lua_pushlightuserdata(L, (void *)&performer_key);
        lua_pushcfunction(L, lcg_perform_work);
        lua_rawset(L, LUA_REGISTRYINDEX);
    }
    lua_pop(L, 1);
}

/* This may raise, so it comes before the work holds any memory. */
static struct work *prepare(lua_State *L, struct work *work) {
    push_performer(L);
    lua_pushlightuserdata(L, work);
    return work;
}

/* Does the prepared work, and frees its memory before it lets an error through. */
static void run(lua_State *L, struct work *work) {
    int status = lua_pcall(L, 1, 1, 0);
    lcg_summary_free(&work->summary);
    lcg_top_free(&work->gathered);
    lcg_profile_free(&work->copy);
    lcg_output_close(&work->text);
    free(work->path);
    if (status != 0) {
        lua_error(L);
    }
}

void lcg_check_work(lua_State *L, const char *failure) {
    if (failure) {
        luaL_error(L, "callgrind: %s", failure);
    }
}

static void push_copy(lua_State *L, struct work *work) {
    lcg_check_work(L, work->error.message[0] ? work->error.message : NULL);
    lcg_check_work(L, work->text.error ? OUT_OF_MEMORY : NULL);
    push_object(L, NULL, &work->text);
}

static void push_finished(lua_State *L, struct recording *recording) {
    struct exit_duty *gate = &lcg_holder(L)->profiler->exit_duty;
    struct work *work = prepare(L, &(struct work){.perform = push_copy});
    lcg_gate_enter(gate);
    const struct profile *profile = lcg_recording_profile(recording);
    if (profile->failure) {
        lcg_fail(&work->error, "%s", profile->failure);
    } else {
        lcg_write_callgrind(&work->text, profile);
    }
    lcg_gate_leave(gate);
    run(L, work);
}

void lcg_push_owners_profile(lua_State *L, const struct options *asked) {
    struct options copy = *asked;
    struct profile_object *object = push_object(L, NULL, &(struct output){0});
    object->is_owners = true;
    object->asked = copy;
}

void lcg_push_profile(lua_State *L, struct recording *recording) {
    if (!recording->options.accumulate) {
        push_finished(L, recording);
        return;
    }
    lua_pushlightuserdata(L, recording);
    lua_rawget(L, LUA_REGISTRYINDEX);
    if (lua_isnil(L, -1)) {
        lua_pop(L, 1);
        push_object(L, recording, &(struct output){0});
        lua_pushlightuserdata(L, recording);
        lua_pushvalue(L, -2);
        lua_rawset(L, LUA_REGISTRYINDEX);
    }
}

struct text_source {
    const char *text;
    size_t length;
};

static ptrdiff_t read_text(void *context, char *buffer, size_t size, struct error *error) {
    struct text_source *source = context;
    (void)error;
    size = MIN(size, source->length);
    memcpy(buffer, source->text, size);
    *source = (struct text_source){source->text + size, source->length - size};
    return (ptrdiff_t)size;
}

/* A copy, since a finalizer may add to the recording while we push results. */
static void copy_live(lua_State *L, struct profiler *profiler, struct recording *recording,
                      struct work *work) {
    if (recording && profiler->current == recording) {
        lcg_profiler_catch_up(profiler, L);
    }
    const struct profile *live = recording ? lcg_recording_profile(recording) : NULL;
    if (!live || live->failure || !lcg_profile_merge(&work->copy, live, &work->error)) {
        lcg_profile_fail(&work->copy, OUT_OF_MEMORY);
    }
}

static bool serves(const struct recording *recording, const struct options *asked) {
    const struct options *own = recording ? &recording->options : NULL;
    return own && own->sample == asked->sample && !(asked->counters & ~own->counters) &&
           (own->stacks || !asked->stacks) &&
           (recording->samples.keeps_records || !(asked->capture || asked->format->needs_samples));
}

static void copy_owners(lua_State *L, struct profiler *profiler, const struct options *asked,
                        struct work *work) {
    if (serves(profiler->owned, asked)) {
        copy_live(L, profiler, profiler->owned, work);
        return;
    }
    struct recording *empty = lcg_recording_new(&profiler->workshop, asked, &work->error);
    if (empty) {
        empty->doubts = DOUBT_NOT_RECORDED;
    }
    copy_live(L, profiler, empty, work);
    lcg_recording_free(empty);
}

int lcg_work_on_self(lua_State *L, struct work *work) {
    const struct profile_object *object = luaL_checkudata(L, 1, PROFILE_TYPE);
    struct profiler *profiler = object->live || object->is_owners ? lcg_module_profiler(L) : NULL;
    prepare(L, work);
    lcg_profile_init(&work->copy);
    if (profiler) {
        lcg_gate_enter(&profiler->exit_duty);
        if (object->is_owners) {
            copy_owners(L, profiler, &object->asked, work);
        } else {
            copy_live(L, profiler, object->live, work);
        }
        lcg_gate_leave(&profiler->exit_duty);
    } else {
        struct lines lines = {.read = read_text,
                              .context = &(struct text_source){object->text, object->length}};
        if (!lcg_read_profile(&lines, &work->copy, &(bool){false})) {
            lcg_profile_fail(&work->copy, OUT_OF_MEMORY);
        }
        lcg_lines_free(&lines);
    }
    work->profile = &work->copy;
    run(L, work);
    return 1;
}
