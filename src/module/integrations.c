/* Loads the Lua code for LÖVE and Neovim, and gives it a table `core` of functions. */
#include "module/integrations.h"

#include "base/text.h"
#include "module/frame_functions.h"
#include "module/functions.h"
#include "module/lua_options.h"
#include "module/note_functions.h"
#include "module/owner.h"
#include "module/profile_object.h"
#include "module/steering.h"
#include "module/worker_functions.h"
#include "os/system.h"
#include "source/source.h"
#include "vm/builtins.h"

static const struct {
    const char *name;
    const unsigned char *text;
} files[] = {
#include "lua.inc"
};

/* text(name): an embedded file. */
static int text(lua_State *L) {
    const char *name = luaL_checkstring(L, 1);
    for (size_t at = 0; at < COUNT_OF(files); at++) {
        if (lcg_equal(name, files[at].name)) {
            lua_pushstring(L, (const char *)files[at].text);
            return 1;
        }
    }
    return luaL_error(L, "callgrind has no file '%s'", name);
}

/* use(name): runs an embedded Lua file, once, with the table of all this as its argument. */
static int use(lua_State *L) {
    enum { FILE_NAME = 1, CORE, SOURCE };
    lua_pushfstring(L, "%s.lua", luaL_checkstring(L, 1));
    lua_replace(L, FILE_NAME);
    lua_settop(L, FILE_NAME);
    lua_pushvalue(L, lua_upvalueindex(1));
    lua_pushvalue(L, FILE_NAME);
    lua_rawget(L, CORE);
    if (!lua_isnil(L, -1)) {
        return 1;
    }
    lua_pop(L, 1);
    text(L);
    const char *source = lua_tostring(L, SOURCE);
    if (luaL_loadbuffer(L, source, strlen(source),
                        lua_pushfstring(L, HIDDEN_CHUNK "%s", lua_tostring(L, FILE_NAME))) != 0) {
        return lua_error(L);
    }
    lua_pushvalue(L, CORE);
    lua_call(L, 1, 1);
    lua_pushvalue(L, FILE_NAME);
    lua_pushvalue(L, -2);
    lua_rawset(L, CORE);
    return 1;
}

/* reserve(host), or reserve(): makes the program's own start and stop do nothing, or not. */
static int reserve(lua_State *L) {
    static const char *const hosts[] = {"nobody", "love", "neovim", NULL};
    static const char *const owners[] = {NULL, OWNER_IN_LOVE, ":Callgrind"};
    lcg_set_owner(L, owners[luaL_checkoption(L, 1, "nobody", hosts)]);
    return 0;
}

/* make_way(): suspends a command's recording until the next reserve(), if one is under way. */
static int make_way(lua_State *L) {
    lua_pushboolean(L, lcg_make_way(L));
    return 1;
}

/* clock(): seconds of real time. */
static int read_clock(lua_State *L) {
    lua_pushnumber(L, (lua_Number)lcg_clock() / 1e9);
    return 1;
}

/* set_root(folder): where the source of relative chunk names is. */
static int set_root(lua_State *L) {
    const char *folder = luaL_checkstring(L, 1);
    return lcg_profiler_set_root(lcg_holder_profiler(L), folder) ? 0 : luaL_error(L, OUT_OF_MEMORY);
}

/* digest(text): in hexadecimal. love.data.hash has no form that suits both LÖVE 11 and 12. */
static int digest(lua_State *L) {
    size_t length;
    const char *bytes = luaL_checklstring(L, 1, &length);
    char digits[17];
    snprintf(digits, sizeof digits, "%016llx",
             (unsigned long long)lcg_source_digest(bytes, length));
    lua_pushstring(L, digits);
    return 1;
}

/* watch_compiler(): notes LuaJIT's aborts from now on, for the recordings to come. */
static int watch_compiler(lua_State *L) {
    lcg_profiler_watch_compiler(lcg_holder_profiler(L), L);
    return 0;
}

/* caller(): the function that has called the running one. Unlike debug.getinfo, it makes no
 * garbage. */
static int caller(lua_State *L) {
    lua_Debug frame;
    return lua_getstack(L, 2, &frame) && lua_getinfo(L, "f", &frame);
}

/* is_counting(): whether a recording is under way and not paused. */
static int is_counting(lua_State *L) {
    lua_pushboolean(L, lcg_if_running(L) && !lcg_profiler_is_paused(lcg_profiler_find(L)));
    return 1;
}

/* try(fn, ...): `pcall`, except that it stays out of profiles. */
static int try_call(lua_State *L) {
    luaL_checkany(L, 1);
    lua_pushboolean(L, true);
    lua_insert(L, 1);
    if (lua_pcall(L, lua_gettop(L) - 2, LUA_MULTRET, 0) != 0) {
        lua_pushboolean(L, false);
        lua_replace(L, 1);
    }
    return lua_gettop(L);
}

static void push_sources(lua_State *L, struct work *work) {
    const char *root = work->file;
    lcg_check_work(
        L, lcg_source_finder_init(&work->finder, work->profile, &root, 1) ? NULL : OUT_OF_MEMORY);
    lua_newtable(L);
    for (uint32_t file = 0; file < work->profile->strings.all.count; file++) {
        if (lcg_finder_has_file(&work->finder, file)) {
            lcg_source_search_free(&work->search);
            work->search = lcg_find_source(&work->finder, file);
            lua_newtable(L);
            lua_pushstring(L, work->search.error ? NULL : work->search.path);
            lua_setfield(L, -2, "path");
            lua_pushboolean(L, lcg_source_is_all_there(&work->finder, file, &work->search));
            lua_setfield(L, -2, "is_current");
            lua_setfield(L, -2, lcg_text(work->profile, file));
        }
    }
}

/* find_sources(profile, folder): by file, its `path` on disk and whether that `is_current`. */
static int find_sources(lua_State *L) {
    return lcg_work_on_self(L, &(struct work){push_sources, .file = luaL_checkstring(L, 2)});
}

const luaL_Reg lcg_integration_functions[] = {
    {"text", text},
    {"use", use},
    {"reserve", reserve},
    {"make_way", make_way},
    {"clock", read_clock},
    {"set_root", set_root},
    {"digest", digest},
    {"watch_compiler", watch_compiler},
    {"caller", caller},
    {"is_counting", is_counting},
    {"find_sources", find_sources},
    {"try", try_call},
    {"options", lcg_describe_options},
    {NULL, NULL},
};

/* With an upvalue, the module's functions work even while there is an owner. */
static void add_functions(lua_State *L, const luaL_Reg *functions) {
    for (; functions->name; functions++) {
        lua_pushvalue(L, -1);
        lua_pushcclosure(L, functions->func, 1);
        lua_setfield(L, -2, functions->name);
    }
}

/* Pushes the function `use` of a new `core`. */
static void push_use(lua_State *L) {
    lua_newtable(L);
    add_functions(L, lcg_module_functions);
    add_functions(L, lcg_note_functions);
    add_functions(L, lcg_frame_functions);
    add_functions(L, lcg_worker_functions);
    add_functions(L, lcg_integration_functions);
    lua_getfield(L, -1, "use");
}

void lcg_find_game_source(lua_State *L) {
    int top = lua_gettop(L);
    lua_pushvalue(L, LUA_REGISTRYINDEX);
    if (lcg_go_to_field(L, "_LOADED") && lcg_go_to_field(L, "love.filesystem") &&
        lua_istable(L, -1)) {
        push_use(L);
        lua_pushliteral(L, "love/source");
        if (lua_pcall(L, 1, 1, 0) == 0) {
            lua_getfield(L, -1, "unpack");
            lua_pcall(L, 0, 0, 0); /* Without the source, a game only has fewer names. */
        }
    }
    lua_settop(L, top);
}

bool lcg_is_preloaded(lua_State *L, const char *name) {
    int top = lua_gettop(L);
    lua_pushvalue(L, LUA_REGISTRYINDEX);
    bool is = lcg_go_to_field(L, "_LOADED") && lcg_go_to_field(L, "package") &&
              lcg_go_to_field(L, "preload") && lcg_go_to_field(L, name) && !lua_isnil(L, -1);
    lua_settop(L, top);
    return is;
}

/* From 11.4 on, LÖVE sets up the compiler before it has preloaded anything else. */
void lcg_meet_unchanged_host(lua_State *L) {
    int top = lua_gettop(L);
    if (lcg_is_preloaded(L, "love") || lcg_is_preloaded(L, "love.jitsetup")) {
        push_use(L);
        lua_pushliteral(L, "love/exec");
        lua_call(L, 1, 0);
    }
    lua_settop(L, top);
}

int lcg_load_integration(lua_State *L) {
    const char *host = lua_type(L, 2) == LUA_TSTRING ? lua_tostring(L, 2) : "";
    if (!lcg_equal(host, "love") && !lcg_equal(host, "neovim")) {
        return 0;
    }
    lua_settop(L, 2);
    push_use(L);
    lua_pushfstring(L, "%s/init", host);
    lua_call(L, 1, 1);
    lua_pushvalue(L, 2);
    lua_pushvalue(L, -2);
    lua_rawset(L, 1);
    return 1;
}
