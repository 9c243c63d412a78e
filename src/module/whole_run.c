/* The module's side of `lua-callgrind run`: records a script from its first instruction. */
#include "module/bootstrap.h"
#include "module/module.h"
#include "module/owner.h"
#include "module/steering.h"
#include "os/destination.h"
#include "os/handover.h"
#include "os/signals.h"
#include "os/system.h"
#include "record/results.h"
#include "report/brief.h"

#define RUN_KEY "_callgrind.run"

/* A userdata in the registry, as are the texts that it points to. */
struct run {
    const char *receipt;
    long process; /* A forked child sends none. */
    bool colour;
    struct options options;
};

struct receipt {
    const char *path;
    const struct profile *profile;
    bool colour;
};

static void write_receipt(struct output *out, const void *context) {
    const struct receipt *receipt = context;
    lcg_put_bytes(out, receipt->path, strlen(receipt->path) + 1);
    lcg_report_briefly(out, receipt->profile, receipt->colour);
}

static void send_receipt(void *data, struct recording *recording) {
    const struct run *run = data;
    const char *path = lcg_recording_path(recording);
    FILE *file = NULL;
    if (!path || run->process != lcg_process_id()) {
        return;
    }
    const struct profile *profile = lcg_hold_profile_in_listener(recording);
    if (!profile->failure && lcg_open_stream(run->receipt, &file) == 0) {
        lcg_write_and_close(file, write_receipt, &(struct receipt){path, profile, run->colour});
    }
    lcg_shared_profile_release(profile);
}

static void on_script(lua_State *L, void *data) {
    struct run *run = data;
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

EXPORTED int luaopen_callgrind_run(lua_State *L);

int luaopen_callgrind_run(lua_State *L) {
    if (!lcg_handover_get(HANDOVER_RECEIPT)) {
        return luaL_error(L, "callgrind.run is for the command 'lua-callgrind run' alone");
    }
    struct run *run = lua_newuserdata(L, sizeof *run);
    lua_setfield(L, LUA_REGISTRYINDEX, RUN_KEY);
    run->receipt = keep_variable(L, HANDOVER_RECEIPT);
    run->process = lcg_process_id();
    run->colour = lcg_handover_get(HANDOVER_COLOUR) != NULL;
    run->options = read_options(L);
    if (!lcg_handover_end()) {
        return luaL_error(L, OUT_OF_MEMORY);
    }
    lcg_module_attach(L);
    lcg_set_owner(L, "lua-callgrind run");
    lcg_preload_module(L);
    lcg_run_users_init(L, false);
    lcg_await_script(L, on_script, run);
    return 0;
}
