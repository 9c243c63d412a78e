/* The first three are for the leader, and the rest for each worker. */
#include "module/worker_functions.h"

#include "module/owner.h"
#include "module/steering.h"
#include "record/workers.h"

static int call_workers(lua_State *L) {
    lcg_workers_call(lcg_profiler_find(L));
    return 0;
}

static int gather_workers(lua_State *L) {
    lcg_workers_gather(lcg_profiler_find(L));
    return 0;
}

static int dismiss_workers(lua_State *L) {
    (void)L;
    lcg_workers_dismiss();
    return 0;
}

/* follow_leader(name): starts or stops as the leader has. A recording of its own comes first. */
static int follow_leader(lua_State *L) {
    struct holder *holder = lcg_holder(L);
    struct error error;
    unsigned round = lcg_workers_round();
    bool is_measuring = holder->owner && lcg_profiler_current(holder->profiler) !=
                                             lcg_profiler_owned(holder->profiler);
    if (holder->round == round || is_measuring || lcg_profiler_why_busy(holder->profiler)) {
        if (lcg_worker_has_joined(holder->profiler)) { /* under another name */
            lcg_worker_join(holder->profiler, holder->round, luaL_checkstring(L, 1));
        }
        return 0;
    }
    holder->round = round;
    if (lcg_worker_has_joined(holder->profiler)) {
        lcg_profiler_stop(holder->profiler, L, &error);
        lcg_set_owner(L, NULL);
    }
    struct options options = lcg_workers_options();
    if (round && !lcg_if_running(L) && lcg_try_to_start(L, &options, 0, &error)) {
        lcg_set_owner(L, OWNER_IN_LOVE);
        if (!lcg_worker_join(holder->profiler, round, luaL_checkstring(L, 1))) {
            luaL_error(L, OUT_OF_MEMORY);
        }
    }
    return 0;
}

enum { ORIGINAL = 1, LOOK, HOLDER };

/* It runs the original in its own frame, so that errors name the same function and line. */
static int call_and_look(lua_State *L) {
    int results = lua_tocfunction(L, lua_upvalueindex(ORIGINAL))(L), top = lua_gettop(L);
    const struct holder *holder = lua_touserdata(L, lua_upvalueindex(HOLDER));
    if (holder->round != lcg_workers_round() && lua_checkstack(L, 2)) {
        lua_pushvalue(L, lua_upvalueindex(LOOK));
        lua_pcall(L, 0, 0, 0);
        lua_settop(L, top);
    }
    return results;
}

/* looking(original, look): a C function that also calls `look` when the leader has changed. */
static int looking(lua_State *L) {
    lua_settop(L, LOOK);
    if (!lua_tocfunction(L, ORIGINAL) || lua_getupvalue(L, ORIGINAL, 1)) {
        lua_settop(L, ORIGINAL);
        return 1;
    }
    lua_pushlightuserdata(L, lcg_holder(L));
    lua_pushcclosure(L, call_and_look, HOLDER);
    return 1;
}

const luaL_Reg lcg_worker_functions[] = {
    {"call_workers", call_workers},
    {"gather_workers", gather_workers},
    {"dismiss_workers", dismiss_workers},
    {"follow_leader", follow_leader},
    {"looking", looking},
    {NULL, NULL},
};
