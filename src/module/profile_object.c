/* Makes profile objects, and gives their methods the profile to work on. */
#include "module/profile_object.h"

#include <stdlib.h>

#include "model/packing.h"
#include "module/holder.h"
#include "os/system.h"
#include "record/results.h"

#define PROFILE_TYPE "_callgrind.profile"
#define HEAP_PROFILE_TYPE "_callgrind.heap_profile"

/*
 * A finished profile is packed inside the object. The collector then knows its size, so a game that
 * drops one in every frame does not pile them up.
 */
struct profile_object {
    const struct profile *packed; /* in `block`, or NULL for a live one */
    struct recording *live;       /* NULL if that is the owner's */
    struct options asked;         /* of the owner's */
    uint64_t block[];
};

/* That of a heap profile holds it outside the Lua heap, which it would otherwise distort. */
struct heap_profile_object {
    const struct profile *shared; /* NULL once it is finalized */
};

int lcg_perform_work(lua_State *L) {
    struct work *work = lua_touserdata(L, 1);
    lcg_check_work(L, work->profile->failure);
    work->perform(L, work);
    return 1;
}

/* On Lua 5.1, pushing a C function allocates, so the registry keeps this one. */
static const char performer_key;

static void push_performer(lua_State *L) {
    lua_pushlightuserdata(L, (void *)&performer_key);
    lua_rawget(L, LUA_REGISTRYINDEX);
}

void lcg_open_profiles(lua_State *L, const luaL_Reg *methods) {
    int top = lua_gettop(L);
    push_performer(L);
    if (lua_isnil(L, -1)) {
        lua_pushlightuserdata(L, (void *)&performer_key);
        lua_pushcfunction(L, lcg_perform_work);
        lua_newtable(L);
        for (; methods->name; methods++) {
            lua_pushcfunction(L, methods->func);
            lua_setfield(L, -2, methods->name);
        }
        lua_pushvalue(L, -1);
        lua_setfield(L, -2, "__index");
        /* A finalizer, or another copy of the module, may have made the type meanwhile. */
        luaL_getmetatable(L, PROFILE_TYPE);
        lua_pop(L, lua_isnil(L, -1));
        lua_setfield(L, LUA_REGISTRYINDEX, PROFILE_TYPE);
        lua_settop(L, top + 3);
        lua_rawset(L, LUA_REGISTRYINDEX);
    }
    lua_settop(L, top);
}

static struct profile_object *push_object(lua_State *L, size_t block_size) {
    struct profile_object *object = lua_newuserdata(L, sizeof *object + block_size);
    memset(object, 0, sizeof *object);
    luaL_getmetatable(L, PROFILE_TYPE);
    lua_setmetatable(L, -2);
    return object;
}

/* This may raise, though it runs no finalizer, so it comes before the work holds anything. */
static void prepare(lua_State *L, struct work *work) {
    push_performer(L);
    lua_pushlightuserdata(L, work);
}

/* Does the prepared work, and frees what it holds before it lets an error through. */
static void run(lua_State *L, struct work *work) {
    work->profile = work->held ? work->held : work->profile;
    int status = lua_pcall(L, 1, 1, 0);
    lcg_summary_free(&work->summary);
    lcg_top_free(&work->gathered);
    free(work->stacks.all.items);
    lcg_source_finder_free(&work->finder);
    lcg_source_search_free(&work->search);
    lcg_shared_profile_release(work->held);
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

static void push_packed(lua_State *L, struct work *work) {
    struct profile_object *object = push_object(L, lcg_packed_size(work->profile));
    object->packed = lcg_pack(object->block, work->profile);
}

/* There is one live object for each recording, so a stop in every frame makes no garbage. */
static void push_live(lua_State *L, struct recording *recording) {
    lua_pushlightuserdata(L, recording);
    lua_rawget(L, LUA_REGISTRYINDEX);
    if (lua_isnil(L, -1)) {
        lua_pop(L, 1);
        push_object(L, 0)->live = recording;
        lua_pushlightuserdata(L, recording);
        lua_pushvalue(L, -2);
        lua_rawset(L, LUA_REGISTRYINDEX);
    }
}

void lcg_push_profile(lua_State *L, struct recording *recording) {
    if (lcg_recording_options(recording)->accumulate) {
        push_live(L, recording);
        return;
    }
    struct work work = {.perform = push_packed};
    prepare(L, &work);
    work.held = lcg_hold_profile(lcg_profiler_find(L), NULL, recording);
    run(L, &work);
}

void lcg_push_excerpt(lua_State *L, struct recording *recording, struct excerpt excerpt) {
    struct work work = {.perform = push_packed};
    prepare(L, &work);
    work.held = lcg_frames_hold_excerpt(lcg_profiler_find(L), recording, excerpt);
    run(L, &work);
}

void lcg_push_owners_profile(lua_State *L, const struct options *asked) {
    struct options copy = *asked; /* A finalizer may call `start` again. */
    push_object(L, 0)->asked = copy;
}

int lcg_drop_heap_profile(lua_State *L) {
    struct heap_profile_object *object = luaL_checkudata(L, 1, HEAP_PROFILE_TYPE);
    lcg_shared_profile_release(object->shared);
    object->shared = NULL;
    return 0;
}

const void *lcg_profile_class(lua_State *L) {
    luaL_getmetatable(L, PROFILE_TYPE);
    const void *methods = lua_topointer(L, -1);
    lua_pop(L, 1);
    return methods;
}

static void push_heap_profile_type(lua_State *L) {
    luaL_getmetatable(L, HEAP_PROFILE_TYPE);
    if (!lua_isnil(L, -1)) {
        return;
    }
    lua_pop(L, 1);
    lua_newtable(L);
    lua_pushcfunction(L, lcg_drop_heap_profile);
    lua_setfield(L, -2, "__gc");
    luaL_getmetatable(L, PROFILE_TYPE);
    lua_getfield(L, -1, "__tostring");
    lua_setfield(L, -3, "__tostring");
    lua_setfield(L, -2, "__index");
    luaL_getmetatable(L, HEAP_PROFILE_TYPE); /* A finalizer may have made it meanwhile. */
    bool is_first = lua_isnil(L, -1);
    lua_remove(L, is_first ? -1 : -2);
    lua_pushvalue(L, -1);
    lua_setfield(L, LUA_REGISTRYINDEX, HEAP_PROFILE_TYPE);
}

const struct profile **lcg_push_heap_profile(lua_State *L) {
    lcg_pin_module(); /* A closing state may run this object's finalizer last of all. */
    struct heap_profile_object *object = lua_newuserdata(L, sizeof *object);
    object->shared = NULL;
    push_heap_profile_type(L);
    lua_setmetatable(L, -2);
    return &object->shared;
}

void lcg_pack_heap_profile(lua_State *L) {
    struct heap_profile_object *object = lua_touserdata(L, -1);
    struct work work = {.perform = push_packed};
    prepare(L, &work);
    work.held = object->shared;
    object->shared = NULL;
    run(L, &work);
    lua_remove(L, -2);
}

/* NULL if the first argument is something else. */
static const struct heap_profile_object *to_heap_profile(lua_State *L) {
    int top = lua_gettop(L);
    bool has_type = lua_getmetatable(L, 1);
    luaL_getmetatable(L, HEAP_PROFILE_TYPE);
    has_type = has_type && lua_rawequal(L, -1, -2);
    lua_settop(L, top);
    return has_type ? lua_touserdata(L, 1) : NULL;
}

int lcg_work_on_self(lua_State *L, struct work *work) {
    const struct heap_profile_object *of_heap = to_heap_profile(L);
    if (of_heap) {
        prepare(L, work);
        lcg_check_work(L, of_heap->shared ? NULL : "the profile has been collected");
        work->held = lcg_shared_profile_hold(of_heap->shared);
        run(L, work);
        return 1;
    }
    const struct profile_object *object = luaL_checkudata(L, 1, PROFILE_TYPE);
    struct profiler *profiler = object->packed ? NULL : lcg_holder_profiler(L);
    prepare(L, work);
    work->profile = object->packed;
    if (profiler) {
        work->held = object->live ? lcg_hold_profile(profiler, L, object->live)
                                  : lcg_hold_owned_profile(profiler, L, &object->asked);
    }
    run(L, work);
    return 1;
}
