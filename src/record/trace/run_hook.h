/*
 * The hook that counts by runs; see runs.h. One module serves LuaJIT and Lua 5.1, and an event can
 * afford no test of which it is. So this is compiled once for each, by a file that
 * defines STEPS_LUAJIT, and RUN_COUNTERS as the name of its two ways of counting.
 *
 * Each `on_` function leaves the gate itself, so that the call of it can be a jump.
 */
#ifndef LCG_RECORD_TRACE_RUN_HOOK_H
#define LCG_RECORD_TRACE_RUN_HOOK_H

#include "record/trace/count_runs.h"
#include "record/trace/dispatch.h"
#include "record/trace/run_calls.h"
#include "record/trace/run_meters.h"
#include "record/trace/threads.h"

/* Whether a frame of Lua 5.1 to 5.5 lies under the C function or finalizer that is running. */
static bool lies_below(const struct frame *frame, lua_State *L) {
    enum { NEAR_THE_TOP = 64 };
    lua_Debug real;
    for (int level = 1; level < NEAR_THE_TOP && lua_getstack(L, level, &real); level++) {
        if (key_of(&real) == frame->key) {
            return true;
        }
    }
    return false;
}

/* A finalizer takes the record of a call that has returned, so the caller's place has to tell. */
static bool top_lies_below(const struct tracer *tracer, lua_State *L) {
    const struct frame *top = tracer->stack.top;
    return !STEPS_LUAJIT && tracer->run_last && lies_below(top, L) &&
           (!tracer->after_return ||
            lcg_lua_instruction_of(L, top[-1].key) + 1 == top[-1].bytecode + top->return_index);
}

/*
 * A finalizer may stop the tracer, or on Lua 5.1 to 5.5 resume a coroutine, in the middle of a run.
 * Runs are charged to their own steps, so nothing is left over for the top frame's line.
 */
static void settle(struct tracer *tracer, lua_State *next) {
    bool may_look =
        tracer->is_on && !tracer->avoids_lua && tracer->threads.count <= MAX_HELD_THREADS;
    lua_State *L = may_look ? tracer->running : NULL;
    if (UNLIKELY(tracer->meters.time_began)) {
        place_time(tracer, lcg_clock(), L && next && lua_status(L) == LUA_YIELD);
    }
    L = STEPS_LUAJIT && next ? next : L; /* the countdown is one for all threads */
    L = L && (tracer->run_last || has_new_bytes(tracer)) && lcg_is_our_hook(lua_gethook(L)) ? L
                                                                                            : NULL;
    if (has_new_bytes(tracer)) {
        place_allocations(tracer, L, next,
                          L && top_lies_below(tracer, L) ? TOP_WAITS : TOP_IS_GONE);
    }
    if (L && tracer->after_return) {
        resolve_return_run(tracer, L, top_lies_below(tracer, L));
    }
    tracer->after_return = NULL;
    open_frameless_call(tracer, L);
    if (L && tracer->run_last) {
        if (STEPS_LUAJIT && next && !tracer->stack.top->guard &&
            tracer->run_last->kind != STEP_RETURN) {
            tracer->warnings |=
                1 << WARNING_RUN_BROKEN; /* Finalizers may have a thread to themselves. */
        }
        cut_run_here(tracer, L, tracer->run_last != tracer->run_first && top_lies_below(tracer, L));
    }
    if (L) {
        *countdown(tracer, L) = 1;
    }
    if (tracer->run_last) {
        tracer->stack.top->line = tracer->run_last->line;
    }
    tracer->run_last = NULL;
    tracer->stack.settled = tracer->stack.now;
}

/* Each of the two hooks has its own key; see shortcuts.h. */
ALWAYS_INLINE const void *shortcut_key(lua_State *L, bool is_metered) {
    return lcg_global_state(STEPS_LUAJIT, L) + is_metered;
}

ALWAYS_INLINE enum top_state state_of_top(const struct tracer *tracer, const lua_Debug *event) {
    uintptr_t key = tracer->stack.top->key;
    if (!STEPS_LUAJIT && lcg_is_call_event(event)) {
        return lcg_lua_caller_key(event) == key ? TOP_WAITS : TOP_IS_GONE;
    }
    return !STEPS_LUAJIT && key_of(event) == key ? TOP_RUNS : TOP_IS_GONE;
}

ALWAYS_INLINE void on_known_thread(struct tracer *tracer, lua_State *L, lua_Debug *event,
                                   bool is_metered) {
    if (is_metered) {
        if (tracer->meters.time_began) {
            place_time(tracer, lcg_clock(), false);
        }
        if (has_new_bytes(tracer)) {
            place_allocations(tracer, L, L, state_of_top(tracer, event));
        }
        uint64_t due = lcg_meters_stack_due(&tracer->meters, STEPS_LUAJIT, L, event);
        if (UNLIKELY(due)) {
            lcg_note_at_countdown(tracer->meters.allocations, due);
            place_allocations(tracer, L, NULL, state_of_top(tracer, event));
        }
        lcg_dispatch_watch_deadline(tracer);
    }
    if (event->event == LUA_HOOKCOUNT) {
        if (tracer->stack.top->key == key_of(event)) {
            on_top_frame(tracer, L, event);
        } else {
            on_other_frame(tracer, L, event);
        }
    } else if (is_metered && !STEPS_LUAJIT && event->event == LUA_HOOKRET) {
        on_return(tracer, L, event);
    } else {
        on_call(tracer, L, event);
    }
}

/* Whether the last run is whole, and its frame goes on. */
static bool is_between_runs(const struct tracer *tracer, const lua_Debug *event) {
    return event->event == LUA_HOOKCOUNT && !tracer->after_return &&
           tracer->stack.top->key == key_of(event);
}

/* Makes a count event follow the return, at which a chore can cut the counts exactly. */
static void end_run_at_return(struct tracer *tracer, lua_State *L) {
    lcg_dispatch_begin_event(tracer);
    if (tracer->after_return) {
        *countdown(tracer, L) -= length_after_return(tracer);
        tracer->after_return = NULL;
    }
    lcg_event_end(tracer->gate);
}

/* For an event on another thread; or, with no tracer, for one that has to go through dispatch.c. */
static NO_INLINE void on_slow_event(struct tracer *tracer, lua_State *L, lua_Debug *event,
                                    bool is_metered) {
    if (tracer) {
        settle(tracer, L);
    }
    if (tracer && lcg_threads_switch(tracer, L, event)) {
        on_known_thread(tracer, L, event, is_metered);
        return;
    }
    const struct counting *both = RUN_COUNTERS;
    if ((tracer = lcg_dispatch(L, event, both + is_metered, shortcut_key(L, is_metered)))) {
        if (is_between_runs(tracer, event)) {
            lcg_event_end(tracer->gate);
            lcg_dispatch_do_chores(tracer, L);
            lcg_dispatch_begin_event(tracer);
        }
        on_known_thread(tracer, L, event, is_metered);
        if (UNLIKELY(tracer->gate->wanted)) {
            end_run_at_return(tracer, L);
        }
    }
}

/* The hook. Its usual event needs no call at all. */
ALWAYS_INLINE void on_event(lua_State *L, lua_Debug *event, bool is_metered) {
    struct tracer *tracer = lcg_shortcut_find(shortcut_key(L, is_metered));
    if (UNLIKELY(!tracer || !lcg_event_begin(tracer->gate))) {
        on_slow_event(NULL, L, event, is_metered);
    } else if (UNLIKELY(tracer->running != L)) {
        on_slow_event(tracer, L, event, is_metered);
    } else {
        on_known_thread(tracer, L, event, is_metered);
    }
}

static void on_plain_event(lua_State *L, lua_Debug *event) {
    on_event(L, event, false);
}

static void on_metered_event(lua_State *L, lua_Debug *event) {
    on_event(L, event, true);
}

#endif
