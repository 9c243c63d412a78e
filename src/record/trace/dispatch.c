/*
 * Everything rare is handled here, by dropping the shortcut so that the next event comes this way:
 * a change of thread or of the way of counting, an exit handler that wants the gate, and the end of
 * tracing for want of time or memory.
 */
#include "record/trace/dispatch.h"

#include "os/signals.h"
#include "record/trace/threads.h"

/* Each thread then gets rid of our hook at its next event. */
static void stand_down(struct tracer *tracer, lua_State *L) {
    if (tracer->is_on && !tracer->stack.failed) {
        tracer->counting->settle(tracer, NULL);
    }
    lcg_hooks_end(tracer->hooks, L);
    if (tracer->warnings & 1 << WARNING_DEADLINE) { /* The rest of the frame should run fast. */
        lcg_meters_end(&tracer->meters, L);
        lcg_jit_release(tracer->recorder.state, L);
    }
}

void lcg_dispatch_check_deadline(struct tracer *tracer) {
    if (lcg_clock() >= tracer->deadline) {
        tracer->warnings |= 1 << WARNING_DEADLINE;
        lcg_shortcut_drop(&tracer->shortcut);
    }
}

void lcg_dispatch_begin_event(struct tracer *tracer) {
    if (UNLIKELY(!lcg_event_begin(tracer->gate))) {
        lcg_event_end(tracer->gate);
        lcg_signals_at_safe_point();
        lcg_gate_wait(&tracer->recorder.state->exit_handler);
    }
}

bool lcg_dispatch_shared(struct tracer *tracer, lua_State *L, lua_Debug *event,
                         const struct counting *counting) {
    struct event_gate *gate = tracer->gate;
    lcg_dispatch_begin_event(tracer);
    lcg_shortcut_drop(&tracer->shortcut);
    bool goes_on = tracer->is_on && !lcg_tracer_has_ended(tracer);
    if (goes_on && (tracer->running != L || tracer->counting != counting)) {
        tracer->counting->settle(tracer, tracer->running != L ? L : NULL);
        tracer->counting = counting;
        goes_on = tracer->running == L || lcg_threads_switch(tracer, L, event);
    }
    if (!goes_on || tracer->stack.failed) {
        stand_down(tracer, L);
        lcg_event_end(gate);
        return false;
    }
    return true;
}

struct tracer *lcg_dispatch(lua_State *L, lua_Debug *event, const struct counting *counting,
                            const void *key) {
    struct state *state = lcg_state_find(L);
    lua_Hook hook = counting->hook.function;
    /* The hook may be left over from an earlier recording, or be called by another tool's. */
    bool is_in_use = state && state->hooks.in_use && state->hooks.user.alone.function == hook &&
                     lua_gethook(L) == hook;
    struct tracer *tracer = is_in_use ? state->hooks.user.data : NULL;
    if (!tracer || !lcg_dispatch_shared(tracer, L, event, counting)) {
        if (state) {
            lcg_event_end(&state->hook_gate);
        }
        lcg_hooks_pass_on(L, event);
        return NULL;
    }
    lcg_shortcut_take(&tracer->shortcut, key, tracer);
    return tracer;
}
