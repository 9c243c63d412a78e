/* The Lua module `callgrind`. */
#include "module/module.h"

#include <stdlib.h>

#include "base/text.h"
#include "module/options.h"

/* Lives in the registry. Its finalizer runs when the state closes. */
struct holder {
    struct profiler *profiler; /* made at the first start */
    bool ready, closed;
    const char *owner; /* who records in the program's place, or NULL */
    char *owners_file;
    bool told_of_owner;
};

static const char holder_key;

static struct holder *holder_of(lua_State *L) {
    return lua_touserdata(L, lua_upvalueindex(1));
}

static int raise_as_is(lua_State *L, const char *message) {
    lua_pushstring(L, message);
    return lua_error(L);
}

static void drop_profiler(lua_State *L, struct holder *holder) {
    struct profiler *profiler = holder->profiler;
    holder->profiler = NULL;
    holder->ready = false;
    if (profiler) {
        lcg_profiler_close(profiler, L);
        free(profiler);
    }
}

static int close_holder(lua_State *L) {
    struct holder *holder = lua_touserdata(L, 1);
    holder->closed = true;
    drop_profiler(L, holder);
    free(holder->owners_file);
    holder->owners_file = NULL;
    return 0;
}

static int start(lua_State *L);
static int stop(lua_State *L);
static int running(lua_State *L);

static const luaL_Reg functions[] = {{"start", start}, {"stop", stop}, {"running", running}};

static struct profiler *profiler_of(lua_State *L, struct holder *holder) {
    if (holder->closed) {
        raise_as_is(L, "callgrind cannot start as the Lua state is closing.");
    }
    if (!holder->ready) {
        drop_profiler(L, holder);
        if (!(holder->profiler = calloc(1, sizeof *holder->profiler))) {
            raise_as_is(L, OUT_OF_MEMORY);
        }
        lcg_profiler_init(holder->profiler, L);
        for (size_t at = 0; at < COUNT_OF(functions); at++) {
            if (!lcg_catalog_hide(&holder->profiler->workshop.catalog, functions[at].func)) {
                raise_as_is(L, OUT_OF_MEMORY);
            }
        }
        holder->ready = true;
    }
    return holder->profiler;
}

static bool is_running(lua_State *L) {
    return holder_of(L)->ready && holder_of(L)->profiler->current;
}

static bool defers_to_owner(struct holder *holder) {
    if (holder->owner && !holder->told_of_owner) {
        holder->told_of_owner = true;
        lcg_notice("%s is recording, so the program's own start and stop do nothing.",
                   holder->owner);
    }
    return holder->owner != NULL;
}

static int start(lua_State *L) {
    struct error error;
    if (defers_to_owner(holder_of(L))) {
        return 0;
    }
    if (is_running(L)) {
        return raise_as_is(L, "callgrind cannot start as it has already started.");
    }
    struct options options = lcg_read_options(L, 1);
    if (!lcg_profiler_start(profiler_of(L, holder_of(L)), L, &options, &error)) {
        return luaL_error(L, "callgrind cannot start: %s", error.message);
    }
    return 0;
}

static int stop(lua_State *L) {
    struct error error;
    char *path = NULL;
    if (defers_to_owner(holder_of(L))) {
        /* Programs assert this result, and print it. */
        lua_pushstring(L, holder_of(L)->owners_file ? holder_of(L)->owners_file : "");
        return 1;
    }
    if (!is_running(L)) {
        return raise_as_is(L, "callgrind cannot stop as it has not started.");
    }
    bool ok = lcg_profiler_stop(profiler_of(L, holder_of(L)), L, &path, &error);
    if (!ok) {
        lua_pushnil(L);
        lua_pushstring(L, error.message);
    } else if (path) {
        lua_pushstring(L, path);
    } else {
        lua_pushboolean(L, true);
    }
    free(path);
    return ok ? 1 : 2;
}

static int running(lua_State *L) {
    lua_pushboolean(L, is_running(L));
    return 1;
}

static void push_holder(lua_State *L) {
    lua_pushlightuserdata(L, (void *)&holder_key);
    lua_rawget(L, LUA_REGISTRYINDEX);
    if (lua_isnil(L, -1)) {
        lua_pop(L, 1);
        *(struct holder *)lua_newuserdata(L, sizeof(struct holder)) = (struct holder){0};
        lua_newtable(L);
        lua_pushcfunction(L, close_holder);
        lua_setfield(L, -2, "__gc");
        lua_setmetatable(L, -2);
        lua_pushlightuserdata(L, (void *)&holder_key);
        lua_pushvalue(L, -2);
        lua_rawset(L, LUA_REGISTRYINDEX);
    }
}

static struct holder *find_holder(lua_State *L) {
    push_holder(L);
    struct holder *holder = lua_touserdata(L, -1);
    lua_pop(L, 1);
    return holder;
}

struct profiler *lcg_module_profiler(lua_State *L) {
    return profiler_of(L, find_holder(L));
}

void lcg_module_reserve(lua_State *L, const char *owner, const char *file) {
    struct holder *holder = find_holder(L);
    free(holder->owners_file);
    holder->owners_file = file ? lcg_copy_text(file) : NULL;
    holder->owner = owner;
}

int luaopen_callgrind(lua_State *L) {
    lua_newtable(L);
    for (size_t at = 0; at < COUNT_OF(functions); at++) {
        push_holder(L);
        lua_pushcclosure(L, functions[at].func, 1);
        lua_setfield(L, -2, functions[at].name);
    }
    return 1;
}
