#include "record/tracer.h"

#include <stdlib.h>

#include "record/count_lines.h"
#include "record/count_runs.h"
#include "record/dispatch.h"
#include "record/threads.h"

void lcg_tracer_init(struct tracer *tracer, lua_State *L, struct catalog *catalog,
                     struct scan *scan) {
    tracer->vm = catalog->vm;
    tracer->catalog = catalog;
    tracer->stepping = catalog->vm->stepping;
    tracer->scan = scan;
    tracer->main_thread = lcg_vm_main_thread(tracer->vm, L);
    lcg_hooks_init(&tracer->hooks, tracer->vm, L);
    lcg_dispatch_register(L, tracer);
}

static void choose_counting(struct tracer *tracer, lua_State *L, const struct options *options) {
    bool steps = tracer->vm->stepping.proved && !options->portable && !options->counters;
    tracer->counting = steps ? &lcg_run_counter : &lcg_line_counter;
    lcg_hooks_begin(&tracer->hooks, L, lcg_tracing_hook_user(tracer, tracer->counting));
}

bool lcg_tracer_start(struct tracer *tracer, lua_State *L, struct graph *graph,
                      const struct options *options, bool after_pause, struct error *error) {
    bool jit_is_on;
    if (!lcg_jit_ask(tracer->vm, L, &jit_is_on) || !lcg_stack_begin(&tracer->stack, graph)) {
        return lcg_fail(error, OUT_OF_MEMORY);
    }
    if (!lcg_meters_begin(&tracer->meters, L, options->counters)) {
        return lcg_fail(error, "more than 64 Lua states are counting their allocations");
    }
    /* Compiled code fires no hooks, and hooks make the compiler give up on code for good. */
    const char *refusal = lcg_jit_set(tracer->vm, L, false);
    if (refusal) {
        lcg_meters_end(&tracer->meters, L);
        return lcg_fail(error, "%s", refusal);
    }
    tracer->jit_wanted = jit_is_on || (tracer->holds_jit && tracer->jit_wanted);
    tracer->holds_jit = tracer->vm->luajit;
    tracer->owes_jit = false;
    tracer->deadline = options->deadline;
    tracer->doubts = tracer->vm->layout.prototype ? 0 : DOUBT_NO_PROTOTYPES;
    tracer->fresh_graph = graph->edges.count == 0;
    tracer->starting = !after_pause;
    choose_counting(tracer, L, options);
    tracer->on = lcg_threads_begin(tracer, L, options->alone);
    tracer->starting = false;
    if (!tracer->on) {
        lcg_tracer_pause(tracer, L);
        lcg_tracer_release_jit(tracer, L);
        return lcg_fail(error, OUT_OF_MEMORY);
    }
    lcg_meters_reset(&tracer->meters, &tracer->stack);
    return true;
}

bool lcg_tracer_steps(const struct tracer *tracer) {
    return tracer->hooks.user.alone.function == lcg_run_counter.hook.function;
}

static unsigned doubts_of(const struct tracer *tracer) {
    bool failed = tracer->stack.failed || tracer->hooks.failed;
    return tracer->doubts | (failed                      ? DOUBT_OUT_OF_MEMORY
                             : tracer->hooks.missed_work ? DOUBT_HOOK_TAKEN
                                                         : 0);
}

static void settle(struct tracer *tracer, lua_State *L) {
    if (L) {
        lcg_threads_check_hooks(tracer);
    }
    tracer->avoids_lua = !L;
    tracer->counting->settle(tracer, NULL);
    tracer->avoids_lua = false;
}

unsigned lcg_tracer_flush(struct tracer *tracer, lua_State *L) {
    settle(tracer, L);
    lcg_count_runs_fold(tracer);
    lcg_stack_flush(&tracer->stack);
    return doubts_of(tracer);
}

unsigned lcg_tracer_pause(struct tracer *tracer, lua_State *L) {
    settle(tracer, L);
    tracer->on = tracer->owes_jit = false;
    lcg_dispatch_drop_shortcut(tracer);
    lcg_count_runs_end(tracer);
    lcg_hooks_end(&tracer->hooks, L);
    if (L) {
        lcg_threads_unhook(tracer);
        lcg_hooks_give_back(&tracer->hooks, L);
        lcg_meters_end(&tracer->meters, L);
    }
    lcg_threads_end(tracer);
    return doubts_of(tracer);
}

/* Inside a finalizer LuaJIT refuses, and the hook then does it at the next instruction. */
void lcg_tracer_release_jit(struct tracer *tracer, lua_State *L) {
    tracer->holds_jit = tracer->owes_jit =
        tracer->holds_jit && tracer->jit_wanted && lcg_jit_set(tracer->vm, L, true) != NULL;
    if (tracer->owes_jit) {
        lcg_hooks_begin(&tracer->hooks, L, lcg_tracing_hook_user(tracer, &lcg_line_counter));
        lcg_hooks_take(&tracer->hooks, L);
    }
}

void lcg_tracer_free(struct tracer *tracer, lua_State *L) {
    if (lcg_dispatch_find(L) == tracer) { /* clearing an absent key may allocate */
        lcg_dispatch_register(L, NULL);
    }
    lcg_stack_free(&tracer->stack);
    lcg_hooks_free(&tracer->hooks, L);
    free(tracer->threads.items);
    free(tracer->stepped.items);
}
