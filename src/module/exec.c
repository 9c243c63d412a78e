/*
 * The module's side of `lua-callgrind exec`. The preloaded library brings it into a host that makes
 * a Lua state, and a bootstrap in LUA_INIT into an interpreter.
 */
#include "base/text.h"
#include "module/bootstrap.h"
#include "module/module.h"
#include "module/subject.h"
#include "os/handover.h"
#include "os/lock.h"
#include "os/signals.h"

static struct board board;

/* Once for each program; a forked child has the board already. */
static bool join(void) {
    static struct lock lock;
    static bool has_tried;
    struct error error;
    lcg_lock(&lock);
    const char *address = has_tried ? NULL : lcg_handover_get(HANDOVER_BOARD);
    if (address && !lcg_board_join(&board, address, &error) && *error.message) {
        lcg_notice("process %ld is not profiled: %s", lcg_process_id(), error.message);
    }
    has_tried = true;
    lcg_unlock(&lock);
    return board.orders != NULL;
}

static bool has_library(lua_State *L, const char *name) {
    int top = lua_gettop(L);
    lua_pushvalue(L, LUA_REGISTRYINDEX);
    bool has = lcg_go_to_field(L, "_LOADED") && lcg_go_to_field(L, name) && lua_istable(L, -1);
    lua_settop(L, top);
    return has;
}

/* A host opens its libraries through entries too. An interpreter's own script is yet to come. */
static bool is_about_to_run_lua(lua_State *L, int callee) {
    lua_Debug info;
    if (lua_status(L) != 0 || !lua_checkstack(L, LUA_MINSTACK)) {
        return false;
    }
    if (!callee || !lua_isfunction(L, callee) || lua_iscfunction(L, callee)) {
        return !callee || (has_library(L, "debug") && has_library(L, "package"));
    }
    lua_pushvalue(L, callee);
    lua_getinfo(L, ">S", &info);
    return !lcg_starts_with(info.source, "=LUA_INIT");
}

/* Most entries are of the thread that made the last, and find that nothing has changed. */
static void on_entry(lua_State *L, lua_State *resumer, int callee) {
    static _Thread_local struct look {
        const lua_State *L;
        uint32_t version, news;
    } last;
    struct look now = {L, board.orders->version, lcg_subject_news};
    if (LIKELY(now.L == last.L && now.version == last.version && now.news == last.news)) {
        return;
    }
    const struct holder *holder = lcg_holder_find(L);
    if (!holder || !holder->is_met) {
        if (is_about_to_run_lua(L, callee)) {
            lcg_subject_arrive(L, &board);
        }
    } else if (holder->is_closed || !holder->subject ||
               lcg_subject_enter(holder->subject, L, resumer, callee == 0)) {
        last = now;
    }
}

static void watch_process(void) {
    lcg_subject_news++; /* The new state may have the address of an old one. */
    lcg_listen_to_entries(on_entry);
    lcg_signals_hide();
}

/* For the preloaded library, whenever a state has been made. */
EXPORTED void lcg_exec_meet_state(void);

void lcg_exec_meet_state(void) {
    if (join()) {
        watch_process();
    }
}

static void on_script(lua_State *L, void *data) {
    (void)data;
    watch_process();
    lcg_signals_note_run();
    lcg_subject_arrive(L, &board);
}

EXPORTED int luaopen_callgrind_exec(lua_State *L);

int luaopen_callgrind_exec(lua_State *L) {
    bool is_wanted = join();
    if (is_wanted) {
        lcg_module_attach(L);
        is_wanted = !lcg_holder(L)->is_met;
        lcg_holder(L)->is_met = true;
    }
    lcg_run_users_init(L, true);
    if (is_wanted) {
        lcg_await_script(L, on_script, NULL);
    }
    return 0;
}
