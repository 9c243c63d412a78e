/* Lets the recorder catch up first, so that what was spent before a note stays before it. */
#include "record/notes.h"

#include <math.h>

#include "record/life_cycle.h"
#include "record/state/library.h"
#include "record/state/thread_labels.h"

static struct recording *listener_of(const struct profiler *profiler) {
    return lcg_profiler_why_busy(profiler) ? NULL : lcg_profiler_current(profiler);
}

static void catch_up(struct recording *recording, lua_State *L) {
    if (recording->ops->catch_up) {
        recording->ops->catch_up(recording->recorder, L);
    }
}

/* Unless it returns NULL, end_entry must follow. */
static struct store *begin_entry(struct profiler *profiler, lua_State *L) {
    struct recording *recording = listener_of(profiler);
    if (!recording || !recording->store.timeline.window) {
        return NULL;
    }
    lcg_gate_enter(&profiler->state.exit_handler);
    catch_up(recording, L);
    return &recording->store;
}

static void end_entry(struct profiler *profiler, struct store *store, bool is_logged) {
    store->warnings |= (unsigned)!is_logged << WARNING_OUT_OF_MEMORY;
    lcg_gate_leave(&profiler->state.exit_handler);
}

void lcg_note_frame(struct profiler *profiler, lua_State *L) {
    struct store *store = begin_entry(profiler, L);
    if (store) {
        end_entry(profiler, store, lcg_log_frame(&store->timeline));
    }
}

void lcg_note_mark(struct profiler *profiler, lua_State *L, const char *text) {
    struct store *store = begin_entry(profiler, L);
    if (store) {
        end_entry(profiler, store,
                  lcg_log_mark(&store->timeline, text, strnlen(text, MAX_NOTE_BYTES)));
    }
}

void lcg_note_counter(struct profiler *profiler, lua_State *L, const char *name, double value) {
    struct store *store = isfinite(value) ? begin_entry(profiler, L) : NULL;
    if (store) {
        struct entry point = {
            .kind = ENTRY_COUNTER, .subject = lcg_store_name(store, name), .value = value};
        end_entry(profiler, store, point.subject == NONE || lcg_log_entry(&store->timeline, point));
    }
}

/* False if there is no recording after all, as a finalizer has stopped it. */
static bool prepare_labels(struct profiler *profiler, lua_State *L) {
    struct state *state = &profiler->state;
    if (!state->passes_labels_on) {
        lcg_library_pass_labels_on(&state->vm, L);
        state->passes_labels_on = true;
    }
    lcg_labels_open(state, L);
    if (!lcg_profiler_current(profiler)) {
        lcg_labels_forget(state);
    }
    return state->has_labels;
}

void lcg_note_label(struct profiler *profiler, lua_State *L) {
    if (!listener_of(profiler) || (lua_isnil(L, -1) && !profiler->state.has_labels) ||
        !prepare_labels(profiler, L)) {
        lua_pop(L, 1);
        lua_pushnil(L);
        return;
    }
    struct state *state = &profiler->state;
    struct recording *recording = lcg_profiler_current(profiler);
    lcg_gate_enter(&state->exit_handler);
    catch_up(recording, L);
    lcg_gate_leave(&state->exit_handler);
    lcg_push_label(state, L);
    lua_insert(L, -2);
    lua_pushthread(L);
    lcg_set_label(state, L);
    if (recording->ops->relabel) {
        lcg_gate_enter(&state->exit_handler);
        recording->ops->relabel(recording->recorder);
        lcg_gate_leave(&state->exit_handler);
    }
}
