/* What the two ways of reaching a safe point have in common. safe_points.h has the meanings. */
#ifndef LCG_RECORD_STATE_SAFE_POINT_WAYS_H
#define LCG_RECORD_STATE_SAFE_POINT_WAYS_H

#include "os/signals.h"
#include "record/state/state.h"

struct safe_point_way {
    void (*begin)(struct state *state, lua_State *L);
    /* For a signal handler. False if no safe point will come. The glimpse may be NULL. */
    bool (*ask)(struct state *state, const struct glimpse *glimpse);
    void (*end)(struct state *state, lua_State *L);

    /* The rest may be NULL. */
    const char *(*claim)(struct state *state);
    void (*unclaim)(struct state *state);
    void (*ask_from_outside)(struct state *state); /* on another thread */
    void (*maintain)(struct state *state);         /* at each tick */
    void (*check)(struct state *state);            /* warns of requests that were lost */
};

extern const struct safe_point_way lcg_safe_points_by_hook, lcg_safe_points_by_profiler;

static inline bool lcg_can_glimpse(const struct safe_points *points) {
    return points->glimpser.proved && points->glimpser.stack.end;
}

static inline enum vm_state lcg_state_of_letter(int letter) {
    return letter == 'N'   ? STATE_COMPILED
           : letter == 'C' ? STATE_C
           : letter == 'G' ? STATE_COLLECTOR
           : letter == 'J' ? STATE_COMPILER
                           : STATE_INTERPRETER;
}

/* Calls the user for each request, with `point` as the place. Needs the gate. */
static inline void lcg_serve_requests(struct safe_points *points, struct safe_point point) {
    points->is_serving = true;
    points->is_requested = false;
    for (unsigned slot = 0; slot < 2 * MAX_REQUESTS; slot++) {
        struct requests *requests = slot < MAX_REQUESTS ? &points->of_waits : &points->of_ticks;
        if ((point.weight = lcg_requests_take(requests, slot % MAX_REQUESTS, &point.moment))) {
            points->user.serve(points->user.data, &point);
        }
    }
    points->is_serving = false;
}

/* The same from the VM. A chore, or a signal that wants to end the process, may follow. */
static inline void lcg_reach_safe_point(struct state *state, struct safe_point point) {
    lcg_gate_enter(&state->exit_handler);
    lcg_serve_requests(&state->safe_points, point);
    lcg_gate_leave(&state->exit_handler);
    lcg_signals_renew(false);
    lcg_signals_at_safe_point();
    lcg_state_do_due_chores(state, point.L);
}

#endif
