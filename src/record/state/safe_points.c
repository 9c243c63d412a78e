/* Chooses the way to a safe point: LuaJIT's profiler API, or on the other VMs a hook. */
#include "record/state/safe_point_ways.h"

static const struct safe_point_way *way_of(const struct state *state) {
    return state->vm.luajit ? &lcg_safe_points_by_profiler : &lcg_safe_points_by_hook;
}

const char *lcg_safe_points_obstacle(const struct state *state) {
    return state->vm.luajit ? lcg_luajit_profiler_obstacle(&state->vm) : NULL;
}

bool lcg_safe_points_take_requests(const struct state *state) {
    return !state->vm.luajit || lcg_luajit_profiler_is_located();
}

void lcg_safe_points_begin(struct state *state, lua_State *L, struct safe_point_user user) {
    state->safe_points.user = user;
    state->safe_points.pauses = 1;
    way_of(state)->begin(state, L);
    state->safe_points.is_on = true;
}

void lcg_safe_point_request(struct state *state, unsigned weight) {
    if (state->safe_points.is_on) {
        way_of(state)->request(state, state->safe_points.pauses ? 0 : weight);
    }
}

void lcg_safe_points_catch_up(struct state *state, bool may_abandon) {
    way_of(state)->catch_up(state, may_abandon);
}

bool lcg_safe_points_end(struct state *state, lua_State *L) {
    state->safe_points.is_on = false;
    return way_of(state)->end(state, L);
}
