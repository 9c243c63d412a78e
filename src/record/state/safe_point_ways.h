/* What the two ways of reaching a safe point have in common. safe_points.h has the meanings. */
#ifndef LCG_RECORD_STATE_SAFE_POINT_WAYS_H
#define LCG_RECORD_STATE_SAFE_POINT_WAYS_H

#include "os/signals.h"
#include "record/state/state.h"

struct safe_point_way {
    void (*begin)(struct state *state, lua_State *L);
    void (*request)(struct state *state, unsigned weight);
    void (*catch_up)(struct state *state, bool may_abandon);
    bool (*end)(struct state *state, lua_State *L);
};

extern const struct safe_point_way lcg_safe_points_by_hook, lcg_safe_points_by_profiler;

const char *lcg_luajit_profiler_obstacle(const struct vm *vm);

/* Calls the user, whose time is nobody's. A signal that wants to end the process may then do so. */
static inline void lcg_safe_point_serve(struct state *state, const struct safe_point *point) {
    struct safe_points *points = &state->safe_points;
    points->pauses++;
    lcg_gate_enter(&state->exit_handler);
    points->user.serve(points->user.data, point);
    lcg_gate_leave(&state->exit_handler);
    points->pauses--;
    lcg_signals_renew(false);
    lcg_signals_at_safe_point();
}

#endif
