/* The module's side of `lua-callgrind run`: records a script from its first instruction. */
#include <stdlib.h>

#include "module/interpreter.h"
#include "module/module.h"
#include "module/owner.h"
#include "module/steering.h"
#include "os/destination.h"
#include "os/handover.h"
#include "os/signals.h"
#include "report/top.h"
#include "vm/vm.h"

#define RUN_KEY "_callgrind.run"

enum { TOP_ROWS = 5 };

/* A userdata in the registry, as are the texts that it points to. */
struct run {
    const char *receipt;
    bool colour;
    struct options options;
    struct hook hook; /* the one that the user's LUA_INIT left */
};

struct receipt {
    const char *path;
    const struct profile *profile;
    bool colour;
};

static void write_receipt(struct output *out, const void *context) {
    const struct receipt *receipt = context;
    struct top_options top = {.style.colour = receipt->colour, .limit = TOP_ROWS, .brief = true};
    top.by = receipt->profile->mode == MODE_MEMORY ? BY_LINE : BY_FUNCTION;
    lcg_put_bytes(out, receipt->path, strlen(receipt->path) + 1);
    lcg_report_top(out, receipt->profile, &top);
}

static void send_receipt(void *data, const char *path, const struct profile *profile) {
    const struct run *run = data;
    FILE *file = NULL;
    if (lcg_open_stream(run->receipt, &file) == 0) {
        lcg_write_and_close(file, write_receipt, &(struct receipt){path, profile, run->colour});
    }
}

/* The first call after the bootstrap is the script's. */
static void on_first_call(lua_State *L, lua_Debug *event) {
    lua_getfield(L, LUA_REGISTRYINDEX, RUN_KEY);
    struct run *run = lua_touserdata(L, -1);
    lua_pop(L, 1);
    lua_sethook(L, run->hook.function, run->hook.mask, run->hook.count);
    if (run->hook.mask & LUA_MASKCALL) {
        run->hook.function(L, event);
    }
    lcg_watch_interpreter(L); /* The user's LUA_INIT may have met the host under another handler. */
    lcg_start(L, &run->options, 0);
    lcg_profiler_own(lcg_profiler_find(L), send_receipt, run);
    lcg_signals_note_run();
}

/* A copy of a variable of the handover, which is about to end; or NULL. */
static const char *keep_variable(lua_State *L, const char *key) {
    lua_pushstring(L, lcg_handover_get(key));
    const char *copy = lua_tostring(L, -1);
    luaL_ref(L, LUA_REGISTRYINDEX);
    return copy;
}

/* The command has checked them by the same rules, unless it is of another version. */
static struct options read_options(lua_State *L) {
    struct options options = {.file = DEFAULT_FILE, .watches_names = true};
    struct error error;
    for (const struct option_rule *rule = lcg_start_rules; rule->name; rule++) {
        char key[64];
        snprintf(key, sizeof key, HANDOVER_OPTION "%s", rule->name);
        const char *text = keep_variable(L, key);
        if (text && !lcg_parse_option(rule, &options, text, &error)) {
            lcg_refuse_option(rule, text, NULL, &error);
            lcg_raise(L, error.message);
        }
    }
    if (!lcg_check_options(&options, &error)) {
        lcg_raise(L, error.message);
    }
    return options;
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
    if (!lcg_handover_get(HANDOVER_RECEIPT)) {
        return luaL_error(L, "callgrind.run is for the command 'lua-callgrind run' alone");
    }
    struct run *run = lua_newuserdata(L, sizeof *run);
    lua_setfield(L, LUA_REGISTRYINDEX, RUN_KEY);
    run->receipt = keep_variable(L, HANDOVER_RECEIPT);
    run->colour = lcg_handover_get(HANDOVER_COLOUR) != NULL;
    run->options = read_options(L);
    if (!lcg_handover_end()) {
        return luaL_error(L, OUT_OF_MEMORY);
    }
    lcg_module_attach(L);
    lcg_set_owner(L, "lua-callgrind run");
    preload(L);
    run_users_init(L);
    run->hook = (struct hook){lua_gethook(L), lua_gethookmask(L), lua_gethookcount(L)};
    lua_sethook(L, on_first_call, LUA_MASKCALL, 0);
    return 0;
}
