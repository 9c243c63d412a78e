/* The tracer's operations: it takes the hook, chooses how to count, and gives the hook back. */
#include "record/trace/tracer.h"

#include <stdlib.h>

#include "model/header.h"
#include "record/state/old_threads.h"
#include "record/trace/count_lines.h"
#include "record/trace/count_runs.h"
#include "record/trace/follow.h"
#include "record/trace/steps.h"
#include "record/trace/threads.h"

static const struct counting *choose_counting(const struct tracer *tracer) {
    const struct options *options = tracer->recorder.options;
    bool is_metered = options->events || options->deadline;
    if (!tracer->vm->stepping.proved || options->portable || getenv("LUA_CALLGRIND_PORTABLE")) {
        return &lcg_line_counter;
    }
#if VM_MAY_BE_LUAJIT
    if (tracer->vm->luajit) {
        return &lcg_luajit_run_counters[is_metered];
    }
#endif
    return &lcg_lua_run_counters[is_metered];
}

/* Moves the counts of runs to their lines. */
static void fold_runs(struct tracer *tracer) {
    for (uint32_t at = 0; at < tracer->stepped.count; at++) {
        tracer->stack.failed |= !lcg_steps_fold(tracer->stepped.items[at]);
    }
}

static void settle(struct tracer *tracer, lua_State *L) {
    if (L) {
        lcg_threads_check_hooks(tracer);
    }
    tracer->avoids_lua = !L;
    tracer->counting->settle(tracer, NULL);
    tracer->avoids_lua = false;
}

static unsigned warnings_of(const struct tracer *tracer) {
    return tracer->warnings |
           (tracer->stack.failed ? 1 << WARNING_OUT_OF_MEMORY : lcg_hooks_warnings(tracer->hooks));
}

/* Closes every frame, and gives back the hook and the allocator. */
static void leave(struct tracer *tracer, lua_State *L) {
    settle(tracer, L);
    tracer->is_on = false;
    lcg_shortcut_drop(&tracer->shortcut);
    fold_runs(tracer);
    for (; tracer->stepped.count > 0; tracer->stepped.count--) {
        ARRAY_LAST(tracer->stepped)->code = NULL;
    }
    lcg_hooks_end(tracer->hooks, L);
    if (L) {
        lcg_threads_unhook(tracer);
        lcg_hooks_give_back(tracer->hooks, L);
        lcg_meters_end(&tracer->meters, L);
    }
    lcg_threads_end(tracer);
}

static bool resume(struct recorder *recorder, lua_State *L, struct error *error) {
    struct tracer *tracer = (struct tracer *)recorder;
    struct state *state = recorder->state;
    struct store *store = recorder->store;
    if (!lcg_stack_begin(&tracer->stack, store)) {
        return lcg_fail(error, OUT_OF_MEMORY);
    }
    if (!lcg_meters_begin(&tracer->meters, state, L, recorder->options->events)) {
        return lcg_fail(error, "more than 64 Lua states are counting their allocations");
    }
    const char *refusal = lcg_jit_hold(state, L);
    if (refusal) {
        lcg_meters_end(&tracer->meters, L);
        return lcg_fail(error, "%s", refusal);
    }
    tracer->deadline = recorder->options->deadline;
    tracer->warnings = tracer->vm->layout.prototype ? 0 : 1 << WARNING_NO_PROTOTYPES;
    tracer->fresh_graph = store->graph.edges.count == 0;
    tracer->counting = choose_counting(tracer);
    /* The first says what our hook is, and the second sets it on the active threads. */
    lcg_hooks_begin(tracer->hooks, L, lcg_tracer_hook_user(tracer));
    if (!(tracer->is_on = lcg_threads_begin(tracer, L, recorder->options->alone))) {
        leave(tracer, L);
        lcg_jit_release(state, L);
        return lcg_fail(error, OUT_OF_MEMORY);
    }
    tracer->warnings |= recorder->options->alone ? 0 : lcg_hook_old_threads(state, L);
    store->jit_was_on |= state->jit.is_wanted;
    store->was_stepped = tracer->counting != &lcg_line_counter && !lcg_programs_hook(L).mask;
    lcg_meters_reset(&tracer->meters, &tracer->stack);
    return true;
}

static bool start(struct recorder *recorder, lua_State *L, struct error *error) {
    struct tracer *tracer = (struct tracer *)recorder;
    struct state *state = recorder->state;
    tracer->gate = &state->hook_gate;
    tracer->vm = &state->vm;
    tracer->catalog = &state->catalog;
    tracer->hooks = &state->hooks;
    tracer->stepping = state->vm.stepping;
    tracer->is_starting = true;
    bool ok = resume(recorder, L, error);
    tracer->is_starting = false;
    return ok;
}

static void pause_counting(struct recorder *recorder, lua_State *L) {
    struct tracer *tracer = (struct tracer *)recorder;
    leave(tracer, L);
    recorder->store->warnings |= warnings_of(tracer);
}

static void release(struct recorder *recorder, lua_State *L) {
    if (L) {
        lcg_jit_release(recorder->state, L);
    }
}

/* The compiler stays off in a pause if each resume would drop all that it had made. */
static void rest(struct recorder *recorder, lua_State *L) {
    if (L && lcg_jit_may_hold_partly(recorder->state)) {
        lcg_jit_release(recorder->state, L);
    }
}

static void flush(struct recorder *recorder, lua_State *L) {
    struct tracer *tracer = (struct tracer *)recorder;
    if (tracer->is_on) {
        settle(tracer, L);
        fold_runs(tracer);
        lcg_stack_flush(&tracer->stack);
        recorder->store->warnings |= warnings_of(tracer);
    }
}

static void clear(struct store *store, struct recorder *recorder) {
    const struct tracer *tracer = (struct tracer *)recorder;
    (void)store;
    for (const struct frame *frame = tracer && tracer->is_on ? tracer->stack.top : NULL;
         frame && frame > tracer->stack.frames; frame--) {
        if (frame->edge) {
            frame->edge->was_open = true;
        }
    }
}

static void relabel(struct recorder *recorder) {
    struct tracer *tracer = (struct tracer *)recorder;
    if (tracer->is_on) {
        tracer->counting->settle(tracer, NULL);
        lcg_threads_relabel(tracer);
    }
}

static void before_exit(struct recorder *recorder, enum exit_point point) {
    if (point != ANYWHERE) {
        lcg_threads_check_hooks((struct tracer *)recorder);
    }
}

static void skip_own_work(struct recorder *recorder, lua_State *L) {
    struct tracer *tracer = (struct tracer *)recorder;
    lua_Debug host;
    /* LuaJIT has no event for the return of a C function, so ours is still on the shadow stack. */
    if (L && tracer->running == L && lua_getstack(L, 0, &host)) {
        tracer->counting->settle(tracer, NULL);
        lcg_follow_frame(tracer, L, &host, 0);
    }
    if (tracer->is_on) {
        lcg_meters_reset(&tracer->meters, &tracer->stack);
    }
}

static void free_tracer(struct recorder *recorder, lua_State *L) {
    struct tracer *tracer = (struct tracer *)recorder;
    (void)L;
    lcg_stack_free(&tracer->stack);
    free(tracer->threads.items);
    free(tracer->stepped.items);
}

static void describe(struct profile *profile, const struct state *state, const struct store *store,
                     const struct options *options) {
    (void)options;
    for (int counter = 0; counter < COUNTER_COUNT; counter++) {
        if (store->columns & 1 << counter) {
            lcg_profile_add_event(profile, lcg_traced_events[counter], NULL);
        }
    }
    lcg_profile_add_note(profile, "Counting", store->was_stepped ? "stepping" : "portable");
    if (state->vm.luajit) {
        lcg_profile_add_note(profile, "JIT",
                             store->jit_was_on ? "off while tracing, and on before" : "off");
    }
}

static unsigned columns(const struct options *options) {
    return options->events | 1 << COUNTER_INSTRUCTIONS;
}

const struct recorder_ops lcg_tracer_ops = {
    .size = sizeof(struct tracer),
    .columns = columns,
    .start = start,
    .pause = pause_counting,
    .release = release,
    .resume = resume,
    .flush = flush,
    .points_into_store = true,
    .clear = clear,
    .relabel = relabel,
    .before_exit = before_exit,
    .free = free_tracer,
    .describe = describe,
    .rest = rest,
    .skip_own_work = skip_own_work,
};
