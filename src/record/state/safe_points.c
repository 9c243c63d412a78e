/* Makes requests, and chooses the way to a safe point: LuaJIT's profiler, or on the others a hook.
 */
#include "model/warnings.h"
#include "os/system.h"
#include "record/state/safe_point_ways.h"

static const struct safe_point_way *way_of(const struct state *state) {
    return state->vm.luajit ? &lcg_safe_points_by_profiler : &lcg_safe_points_by_hook;
}

const char *lcg_safe_points_claim(struct state *state) {
    struct safe_points *points = &state->safe_points;
    if (!points->was_studied &&
        !lcg_vm_make_glimpser(&state->vm, state->hooks.main_thread, &points->glimpser)) {
        return OUT_OF_MEMORY;
    }
    points->was_studied = true;
    return way_of(state)->claim ? way_of(state)->claim(state) : NULL;
}

void lcg_safe_points_unclaim(struct state *state) {
    if (way_of(state)->unclaim) {
        way_of(state)->unclaim(state);
    }
}

bool lcg_safe_points_accept_requests(const struct state *state) {
    return !state->safe_points.by_profiler.has_own_timer;
}

void lcg_safe_points_begin(struct state *state, lua_State *L, struct safe_point_user user) {
    struct safe_points *points = &state->safe_points;
    points->user = user;
    points->pauses = 1;
    points->home_thread = lcg_thread_id();
    points->rests_until = points->weight_put_off = 0;
    points->glimpser.stack = lcg_own_stack();
    /* The host may have gained a seccomp filter since the last recording. */
    points->glimpser.proved = points->glimpser.proved && lcg_peek_prepare();
    way_of(state)->begin(state, L);
    points->is_on = true;
}

/* `change` is NULL unless the state is in the allocator. */
static void note_moment(struct state *state, struct moment *moment, const void *context,
                        const struct allocation *change) {
    const struct layout *layout = &state->vm.layout;
    struct glimpser *glimpser = &state->safe_points.glimpser;
    *moment =
        (struct moment){STATE_INTERPRETER, .is_glimpsed = lcg_can_glimpse(&state->safe_points)};
    if (moment->is_glimpsed && change) {
        lcg_glimpse_allocation(glimpser, &moment->glimpse, change,
                               state->safe_points.home_thread == lcg_thread_id());
    } else if (moment->is_glimpsed) {
        lcg_glimpse(glimpser, &moment->glimpse, context);
    }
    if (moment->is_glimpsed) {
        moment->activity =
            moment->glimpse.thread ? lcg_state_of_letter(moment->glimpse.activity) : STATE_C;
        moment->is_in_finalizer = moment->glimpse.hooks_are_off && !state->hooks.in_hook_of;
    } else if (layout->vm_state) {
        moment->activity = lcg_state_of_letter(lcg_luajit_activity(layout, state->catalog.helper));
    }
}

/*
 * On Lua 5.4 a hook is set on every frame. Under a very deep stack that outlasts the interval, and
 * without a rest the program would run one instruction for each request.
 */
static bool ask(struct state *state, const struct moment *moment) {
    enum { REST_FACTOR = 8, LONGEST_NANOSECONDS = 20000000 };
    uint64_t began = lcg_clock();
    bool will_come = way_of(state)->ask(state, moment->is_glimpsed ? &moment->glimpse : NULL);
    uint64_t ended = lcg_clock();
    state->safe_points.rests_until = ended + REST_FACTOR * MIN(ended - began, LONGEST_NANOSECONDS);
    if (will_come) {
        state->safe_points.is_requested = true;
    }
    return will_come;
}

void lcg_safe_point_request(struct state *state, unsigned weight, const void *context) {
    struct safe_points *points = &state->safe_points;
    if (!points->is_on) {
        return;
    }
    if (way_of(state)->maintain) {
        way_of(state)->maintain(state);
    }
    if (weight == 0 || points->pauses) {
        return;
    }
    points->weight_put_off += weight;
    if (lcg_clock() >= points->rests_until) {
        struct moment moment;
        note_moment(state, &moment, context, NULL);
        if (lcg_is_of_host(&moment) || ask(state, &moment)) {
            lcg_requests_add(&points->of_ticks, &moment, points->weight_put_off);
        }
        points->weight_put_off = 0;
    }
}

void lcg_safe_points_look_at_wait(void *state) {
    struct moment *wait = &((struct state *)state)->safe_points.wait;
    if (((struct state *)state)->safe_points.is_on) {
        note_moment(state, wait, NULL, NULL);
    }
    wait->activity = STATE_WAITING;
}

void lcg_safe_points_count_wait(void *data, unsigned weight) {
    struct state *state = data;
    struct safe_points *points = &state->safe_points;
    if (!points->is_on || points->pauses || points->is_serving) {
        return;
    }
    lcg_requests_add(&points->of_waits, &points->wait, weight);
    if (!lcg_is_of_host(&points->wait)) {
        points->is_requested = true;
        if (way_of(state)->ask_from_outside) {
            way_of(state)->ask_from_outside(state);
        }
    }
}

bool lcg_safe_points_look_at_allocation(struct state *state, struct moment *moment,
                                        const struct allocation *change) {
    struct safe_points *points = &state->safe_points;
    note_moment(state, moment, NULL, change);
    moment->glimpse.is_of_allocation = true;
    if (moment->glimpse.thread) {
        points->home_thread = lcg_thread_id();
    } else if (points->home_thread != lcg_thread_id()) {
        *points->user.warnings |= (unsigned)!moment->is_glimpsed << WARNING_OTHER_THREAD;
        return false;
    }
    return true;
}

/*
 * After some allocations Lua 5.4 and 5.5 run on without a look at the hook, maybe into a tail call,
 * so the function is held for recall.c. A block that has moved may have been the stack itself.
 */
bool lcg_safe_points_ask_after(struct state *state, const struct moment *moment,
                               bool is_new_block) {
    struct safe_points *points = &state->safe_points;
    if (!way_of(state)->ask(state, moment->is_glimpsed ? &moment->glimpse : NULL)) {
        return false;
    }
    if (VM_SEES_HOOKS_LATE && moment->glimpse.closure && is_new_block) {
        lcg_push_lua_function(state->catalog.helper, moment->glimpse.closure);
        lua_replace(state->catalog.helper, ANCHOR_ALLOCATING);
    }
    lcg_requests_add(&points->of_ticks, &(struct moment){0}, !points->is_requested);
    points->is_requested = true;
    return true;
}

void lcg_safe_points_catch_up(struct state *state, lua_State *L) {
    lcg_serve_requests(&state->safe_points, (struct safe_point){.L = L});
    if (L && way_of(state)->check) {
        way_of(state)->check(state);
    }
}

lua_State *lcg_safe_points_find_thread(struct state *state) {
    struct moment now;
    note_moment(state, &now, NULL, NULL);
    return now.activity == STATE_C ? now.glimpse.thread : NULL;
}

void lcg_safe_points_end(struct state *state, lua_State *L) {
    state->safe_points.is_on = false;
    lcg_safe_points_catch_up(state, L);
    way_of(state)->end(state, L);
}
