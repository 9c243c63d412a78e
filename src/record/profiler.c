/* Makes and closes a profiler, and is its exit handler. */
#include <stdlib.h>

#include "record/chores.h"
#include "record/hook/entries.h"
#include "record/hook/interrupt.h"
#include "record/worker_parts.h"
#include "vm/collector.h"

static void take_last_look(struct state *state, lua_State *L) {
    struct profiler *profiler = lcg_profiler_of(state);
    if (profiler->top) {
        lcg_gate_enter(&state->exit_handler);
        lcg_state_scan(state);
        lcg_gate_leave(&state->exit_handler);
    }
    lcg_life_cycle_take_last_look(profiler, L);
}

static void prepare_for_exit(void *data, enum exit_point point) {
    struct profiler *profiler = data;
    struct recording *recording = lcg_profiler_current(profiler);
    if (recording && recording->ops->before_exit) {
        recording->ops->before_exit(recording->recorder, point);
    }
    if (point == AT_SAFE_POINT) {
        take_last_look(&profiler->state, profiler->state.catalog.helper);
    }
}

static void write_at_exit(void *data, bool is_last_use) {
    if (is_last_use) {
        lcg_life_cycle_finish(data, NULL);
    } else { /* The state's own thread may yet stop its recordings. */
        lcg_life_cycle_write_all(data);
    }
}

struct profiler *lcg_profiler_new(void) {
    return calloc(1, sizeof(struct profiler));
}

void lcg_profiler_prepare(struct profiler *profiler, lua_State *L) {
    lcg_state_prepare(&profiler->state, L);
}

void lcg_profiler_register(struct profiler *profiler, lua_State *L) {
    struct state *state = &profiler->state;
    state->exit_handler = (struct exit_handler){prepare_for_exit,
                                                write_at_exit,
                                                profiler,
                                                .events = &state->hook_gate,
                                                .after_fork = lcg_chores_after_fork,
                                                .next_chore = lcg_next_chore,
                                                .do_chores = lcg_chores_for_idle_state};
    state->do_chores = lcg_chores_at_safe_point;
    state->take_last_look = take_last_look;
    lcg_state_register(state, L);
    lcg_at_exit_add(&state->exit_handler);
}

void lcg_profiler_close(struct profiler *profiler, lua_State *L) {
    if (!profiler) {
        return;
    }
    if (profiler->state.exit_handler.added) {
        profiler->state.is_closing = true;
        lcg_life_cycle_finish(profiler, L);
        lcg_worker_leave_part(profiler->last);
        lcg_at_exit_remove(&profiler->state.exit_handler);
    }
    if (profiler->has_overseer) {
        profiler->overseer.on_close(profiler->overseer.data);
    }
    lcg_gate_enter(&profiler->state.exit_handler); /* The allocator may run on other threads. */
    lcg_life_cycle_free(profiler);
    lcg_gate_leave(&profiler->state.exit_handler);
    lcg_state_free(&profiler->state, L);
    free(profiler);
}

void lcg_profiler_oversee(struct profiler *profiler, struct overseer overseer) {
    lcg_gate_enter(&profiler->state.exit_handler); /* which makes this the state's thread */
    profiler->overseer = overseer;
    profiler->has_overseer = true;
    lcg_gate_leave(&profiler->state.exit_handler);
}

lua_State *lcg_profiler_main_thread(const struct profiler *profiler) {
    return profiler->state.hooks.main_thread;
}

bool lcg_profiler_is_collecting(const struct profiler *profiler, lua_State *L) {
    return !lcg_may_collect(&profiler->state.vm, L);
}

void lcg_profiler_send_errand(struct profiler *profiler, lua_Hook errand) {
    const struct state *state = &profiler->state;
    if (!state->exit_handler.depth) {
        lcg_interrupt_with_errand(&state->hooks, errand);
    }
}

void lcg_profiler_end_errand(lua_State *L, lua_Hook errand) {
    lcg_interrupt_end_errand(L, errand);
}

void lcg_listen_to_entries(void (*listener)(lua_State *L, lua_State *resumer, int callee)) {
    lcg_pin_module();
    lcg_entries_listen(listener);
    lcg_entries_intercept();
}

bool lcg_profiler_hide(struct profiler *profiler, lua_CFunction function) {
    return lcg_catalog_hide(&profiler->state.catalog, function);
}

bool lcg_profiler_set_root(struct profiler *profiler, const char *folder) {
    struct state *state = &profiler->state;
    lcg_gate_enter(&state->exit_handler);
    bool ok = lcg_chunks_set_root(&state->catalog.chunks, folder);
    lcg_gate_leave(&state->exit_handler);
    return ok;
}

void lcg_profiler_watch_compiler(struct profiler *profiler, lua_State *L) {
    lcg_jit_watch_stay_attached(&profiler->state, L);
}

void lcg_profiler_note_death(struct profiler *profiler, lua_State *L) {
    lcg_life_cycle_take_last_look(profiler, L);
    profiler->state.has_died = true;
}

bool lcg_profiler_announce(struct profiler *profiler, lua_State *thread) {
    return lcg_hooks_take(&profiler->state.hooks, thread);
}
