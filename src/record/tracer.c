#include "record/tracer.h"

#include <stdlib.h>

#include "record/count_lines.h"
#include "record/count_runs.h"
#include "record/dispatch.h"
#include "record/threads.h"

void lcg_tracer_init(struct tracer *tracer, lua_State *L, struct catalog *catalog,
                     struct scan *scan) {
    tracer->vm = tracer->hooks.vm = catalog->vm;
    tracer->catalog = catalog;
    tracer->scan = scan;
    tracer->main_thread = lcg_vm_main_thread(tracer->vm, L);
    lcg_dispatch_register(L, tracer);
}

bool lcg_tracer_start(struct tracer *tracer, lua_State *L, struct graph *graph, bool portable,
                      struct error *error) {
    /* Compiled code fires no hooks, and hooks make the compiler give up on code for good. */
    bool jit_wanted = tracer->jit_unsure ? tracer->jit_wanted : lcg_jit_is_on(tracer->vm, L);
    if (!lcg_stack_begin(&tracer->stack, graph)) {
        return lcg_fail(error, OUT_OF_MEMORY);
    }
    if (!lcg_jit_set(tracer->vm, L, false)) {
        return lcg_fail(error, "LuaJIT cannot turn its compiler off inside a finalizer");
    }
    tracer->jit_wanted = jit_wanted;
    tracer->jit_unsure = false;
    tracer->doubts = tracer->vm->layout.prototype ? 0 : DOUBT_NO_PROTOTYPES;
    tracer->fresh_graph = graph->edges.count == 0;
    tracer->counting =
        portable || !tracer->vm->stepping.proved ? &lcg_line_counter : &lcg_run_counter;
    lcg_hooks_begin(&tracer->hooks, L, tracer->counting->hook, lcg_line_counter.hook);
    if (tracer->hooks.usual.mask) {
        tracer->counting = &lcg_line_counter;
    }
    if (!lcg_threads_begin(tracer, L)) {
        lcg_tracer_stop(tracer, L);
        return lcg_fail(error, OUT_OF_MEMORY);
    }
    tracer->on = true;
    return true;
}

bool lcg_tracer_steps(const struct tracer *tracer) {
    return tracer->hooks.ours.function == lcg_run_counter.hook.function;
}

/* Inside a finalizer LuaJIT refuses, and the hook then does it at the next instruction. */
static void restore_jit(struct tracer *tracer, lua_State *L) {
    tracer->jit_unsure = tracer->jit_wanted && !lcg_jit_set(tracer->vm, L, true);
    if (tracer->jit_unsure) {
        lcg_hooks_take(&tracer->hooks, L);
    }
}

unsigned lcg_tracer_stop(struct tracer *tracer, lua_State *L) {
    tracer->on = false;
    lcg_dispatch_drop_shortcut(tracer);
    tracer->counting->settle(tracer);
    lcg_count_runs_end(tracer);
    if (L) {
        lcg_threads_unhook(tracer);
        lcg_hooks_give_back(&tracer->hooks, L);
        restore_jit(tracer, L);
    }
    lcg_threads_end(tracer);
    return tracer->stack.failed ? (tracer->doubts & ~DOUBT_HOOK_TAKEN) | DOUBT_OUT_OF_MEMORY
                                : tracer->doubts;
}

void lcg_tracer_free(struct tracer *tracer, lua_State *L) {
    lcg_dispatch_register(L, NULL);
    lcg_stack_free(&tracer->stack);
    lcg_hooks_free(&tracer->hooks);
    free(tracer->threads.items);
    free(tracer->stepped.items);
}
