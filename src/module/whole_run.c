/* The module's side of `lua-callgrind run`: records a script from its first instruction. */
#include <stdlib.h>

#include "base/text.h"
#include "module/module.h"
#include "module/options.h"
#include "os/handover.h"
#include "os/signals.h"
#include "report/top.h"

enum { TOP_ROWS = 5 };

/* There is one run in a process. */
static struct {
    char *receipt;
    bool colour;
    int options;      /* a table in the registry */
    struct hook hook; /* the one that the user's LUA_INIT left */
} run;

static void write_receipt(struct output *out, const void *context) {
    const struct recording *recording = context;
    struct top_options top = {.style.colour = run.colour, .limit = TOP_ROWS, .brief = true};
    lcg_put_bytes(out, recording->path, strlen(recording->path) + 1);
    lcg_report_top(out, &recording->profile, &top);
}

static void send_receipt(struct recording *recording) {
    FILE *file = NULL;
    if (recording->path && !lcg_recording_profile(recording)->failure &&
        lcg_open_stream(run.receipt, &file) == 0) {
        lcg_write_and_close(file, write_receipt, recording);
    }
}

/* The interpreter's message handler is the last C function on its stack below the script. */
static void hide_message_handler(struct profiler *profiler, lua_State *L) {
    lua_Debug interpreter;
    lua_CFunction handler = NULL;
    if (lua_getstack(L, 2, &interpreter) || !lua_getstack(L, 1, &interpreter)) {
        return;
    }
    for (int slot = 1; lua_getlocal(L, &interpreter, slot); slot++) {
        handler = lua_tocfunction(L, -1) ? lua_tocfunction(L, -1) : handler;
        lua_pop(L, 1);
    }
    if (handler) {
        lcg_catalog_hide(&profiler->workshop.catalog, handler);
    }
}

/* The first call after the bootstrap is the script's. */
static void on_first_call(lua_State *L, lua_Debug *event) {
    struct error error;
    lua_sethook(L, run.hook.function, run.hook.mask, run.hook.count);
    if (run.hook.mask & LUA_MASKCALL) {
        run.hook.function(L, event);
    }
    struct profiler *profiler = lcg_module_profiler(L);
    hide_message_handler(profiler, L);
    lua_rawgeti(L, LUA_REGISTRYINDEX, run.options);
    struct options options = lcg_read_options(L, lua_gettop(L));
    lua_pop(L, 1);
    options.watches_names = true;
    if (!lcg_module_start(L, &options, &error)) {
        luaL_error(L, "callgrind cannot start: %s", error.message);
    }
    lcg_profiler_own(profiler);
    profiler->after_last_write = send_receipt;
    lcg_signals_note_run();
}

static void push_value(lua_State *L, enum option_kind kind, const char *text) {
    if (kind == OPTION_SWITCH || kind == OPTION_SWITCH_OFF) {
        lua_pushboolean(L, kind == OPTION_SWITCH);
    } else if (kind == OPTION_LIST) {
        lua_newtable(L);
        for (int index = 1; *text; index++) {
            size_t length = strcspn(text, ",");
            lua_pushlstring(L, text, length);
            lua_rawseti(L, -2, index);
            text += length + (text[length] == ',');
        }
    } else {
        lua_pushstring(L, text);
        if (kind == OPTION_NUMBER && lua_isnumber(L, -1)) {
            lua_pushnumber(L, lua_tonumber(L, -1));
            lua_remove(L, -2);
        }
    }
}

static void push_options(lua_State *L) {
    lua_newtable(L);
    for (int index = 0;; index++) {
        char key[32];
        snprintf(key, sizeof key, HANDOVER_OPTION "%d", index);
        const char *option = lcg_handover_get(key);
        const char *equals = option && *option ? strchr(option + 1, '=') : NULL;
        if (!equals) {
            return;
        }
        lua_pushlstring(L, option + 1, (size_t)(equals - option - 1));
        push_value(L, (enum option_kind)option[0], equals + 1);
        lua_rawset(L, -3);
    }
}

/* The script's own require then gets this copy of the module, whatever its cpath. */
static void preload(lua_State *L) {
    lua_getglobal(L, "package");
    lua_getfield(L, -1, "preload");
    lua_pushcfunction(L, luaopen_callgrind);
    lua_setfield(L, -2, "callgrind");
    lua_pop(L, 2);
}

/* Does what the interpreter would have done without us. */
static void run_users_init(lua_State *L) {
    char versioned[32];
    snprintf(versioned, sizeof versioned, "=LUA_INIT_%d_%d", VM_API / 100, VM_API % 100);
    const char *name = VM_API > 501 && getenv(versioned + 1) ? versioned : "=LUA_INIT";
    const char *init = getenv(name + 1);
    if (!init) {
        return;
    }
    if (init[0] == '@' ? luaL_loadfile(L, init + 1)
                       : luaL_loadbuffer(L, init, strlen(init), name)) {
        lua_error(L);
    }
    lua_call(L, 0, 0);
}

EXPORTED int luaopen_callgrind_run(lua_State *L);

int luaopen_callgrind_run(lua_State *L) {
    const char *receipt = lcg_handover_get(HANDOVER_RECEIPT);
    if (!receipt || run.receipt) {
        return luaL_error(L, "callgrind.run is for the command 'lua-callgrind run' alone");
    }
    run.colour = lcg_handover_get(HANDOVER_COLOUR) != NULL;
    push_options(L);
    if (!(run.receipt = lcg_copy_text(receipt)) || !lcg_handover_end()) {
        return luaL_error(L, OUT_OF_MEMORY);
    }
    lcg_read_options(L, lua_gettop(L)); /* A bad one is refused before anything has run. */
    lcg_module_reserve(L, "lua-callgrind run");
    run.options = luaL_ref(L, LUA_REGISTRYINDEX);
    preload(L);
    run_users_init(L);
    run.hook = (struct hook){lua_gethook(L), lua_gethookmask(L), lua_gethookcount(L)};
    lua_sethook(L, on_first_call, LUA_MASKCALL, 0);
    return 0;
}
