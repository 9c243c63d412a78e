/* A period and a fork both empty a recording, which then goes on into another file. */
#include "record/chores.h"

#include "os/minder.h"
#include "record/results.h"

/* The state's own thread can look up names and walk the heap, so it gets this long to come. */
enum { GRACE_NANOSECONDS = 100000000 };

static void take_stock(struct recording *recording) {
    if (recording->ops->take_stock) {
        recording->ops->take_stock(recording->recorder);
    } else {
        recording->ops->flush(recording->recorder, NULL);
    }
}

static void write_unasked(struct profiler *profiler, struct recording *recording, lua_State *L) {
    lcg_recording_changed(recording, L != NULL);
    lcg_recording_settle(recording, L);
    lcg_recording_write(recording);
    lcg_life_cycle_check(profiler, recording, &(struct error){0});
}

/* After a failed write the next period's file gets this one's costs too. L may be NULL. */
static void end_period(struct profiler *profiler, struct recording *recording, lua_State *L) {
    uint64_t period = (uint64_t)(recording->options.every * 1e9);
    take_stock(recording);
    write_unasked(profiler, recording, L);
    if (recording->path) {
        lcg_destination_advance(&recording->destination);
        lcg_recording_empty(recording);
    }
    if (L && !profiler->top->ops->points_into_store) {
        lcg_catalog_sweep(&profiler->state.catalog);
    }
    recording->period_ends += ((lcg_clock() - recording->period_ends) / period + 1) * period;
}

static void end_periods(struct profiler *profiler, lua_State *L) {
    uint64_t next = 0;
    for (struct recording *each = profiler->top; each; each = each->below) {
        if (!each->period_ends || !each->options.file) {
            continue;
        }
        if (lcg_clock() >= each->period_ends) {
            end_period(profiler, each, L);
        }
        next = next ? MIN(next, each->period_ends) : each->period_ends;
    }
    profiler->state.chore_due = next;
}

static void settle_in_child(struct profiler *profiler) {
    for (struct recording *each = profiler->top; each; each = each->below) {
        if (each->ops->settle_in_child) {
            each->ops->settle_in_child(each->recorder);
        }
    }
}

void lcg_chores_at_safe_point(struct state *state, lua_State *L) {
    struct profiler *profiler = lcg_profiler_of(state);
    if (lcg_profiler_why_busy(profiler)) {
        return;
    }
    lcg_gate_enter(&state->exit_handler);
    state->hook_gate.wanted = false;
    bool is_new_child = profiler->is_new_child;
    profiler->is_new_child = false;
    if (is_new_child) {
        settle_in_child(profiler);
    }
    end_periods(profiler, L);
    if (is_new_child && state->chore_due) {
        lcg_minder_start();
    }
    lcg_gate_leave(&state->exit_handler);
}

uint64_t lcg_next_chore(void *data) {
    struct profiler *profiler = data;
    const struct overseer *overseer = &profiler->overseer;
    uint64_t own = profiler->state.chore_due, now = lcg_clock();
    uint64_t other = profiler->has_overseer ? overseer->next_chore(overseer->data) : 0;
    if (own && own <= now) {
        profiler->state.hook_gate.wanted = true; /* The tracer has no other safe points. */
        own = now < own + GRACE_NANOSECONDS ? now + 1000000 : own;
    }
    return own && other ? MIN(own, other) : MAX(own, other);
}

void lcg_chores_for_idle_state(void *data) {
    struct profiler *profiler = data;
    uint64_t due = profiler->state.chore_due;
    if (due && lcg_clock() >= due + GRACE_NANOSECONDS) {
        end_periods(profiler, NULL);
    }
    if (profiler->has_overseer) {
        profiler->overseer.do_chores(profiler->overseer.data);
    }
}

/* What came before the fork is in the parent's file, and would count twice in a merge. */
static void inherit(struct recording *recording) {
    if (recording->recorder) {
        recording->ops->flush(recording->recorder, NULL);
    }
    lcg_recording_empty(recording);
    if (recording->recorder && recording->ops->after_fork) {
        recording->ops->after_fork(recording->recorder);
    }
    recording->process = lcg_process_id();
    recording->is_inherited = true;
    recording->written_at = 0;
}

/* Most children only run another program, so threads and fine timers wait for a safe point. */
void lcg_chores_after_fork(void *data) {
    struct profiler *profiler = data;
    for (struct recording *each = profiler->top; each; each = each->below) {
        inherit(each);
    }
    for (struct recording *each = profiler->accumulating; each; each = each->next_accumulating) {
        if (!each->recorder) {
            inherit(each);
        }
    }
    profiler->warned_of_write = false;
    if (profiler->top) {
        profiler->is_new_child = true;
        profiler->state.hook_gate.wanted = true;
        profiler->state.chore_due = lcg_clock();
    }
    if (profiler->has_overseer) {
        profiler->overseer.after_fork(profiler->overseer.data);
    }
}

bool lcg_write_without_lua(struct profiler *profiler, struct recording *recording, bool is_last) {
    if (!recording->recorder || !recording->options.file) {
        return false;
    }
    if (is_last) {
        recording->ops->flush(recording->recorder, NULL);
    } else {
        take_stock(recording);
    }
    write_unasked(profiler, recording, NULL);
    recording->options.file = is_last ? NULL : recording->options.file;
    return true;
}
