/*
 * A count hook of 1 gives an event for each instruction, which only raises a counter. At a line
 * event, a call or a return, what has been counted since the last is charged to the top frame's
 * line. This needs nothing but Lua's public API.
 */
#include "record/trace/count_lines.h"

#include "record/trace/dispatch.h"
#include "record/trace/follow.h"
#include "record/trace/threads.h"

/* For a count event: makes its frame the top, and gives that its line where no line event will. */
static NO_INLINE void find_place(struct tracer *tracer, lua_State *L, const lua_Debug *event) {
    struct shadow_stack *stack = &tracer->stack;
    bool moved = stack->top->key != lcg_frame_key(tracer->vm, event);
    if (moved || stack->top->marks & MARK_NEW_LINE) {
        lcg_stack_settle(stack);
        if (moved && !lcg_follow_instruction(tracer, L, event)) {
            return;
        }
        if ((tracer->vm->luajit || stack->top->marks & MARK_NEW_LINE) && stack->top->edge) {
            lua_Debug info;
            lcg_copy_frame(&info, event);
            lua_getinfo(L, "l", &info);
            stack->top->line = (uint32_t)MAX(info.currentline, 0);
            stack->top->marks &= ~MARK_NEW_LINE;
        }
    }
    if (stack->top->marks & MARK_EXPOSED) {
        lcg_follow_exposed(tracer, L);
    }
}

/* A line is announced after its first instruction has been counted, so that one moves over. */
ALWAYS_INLINE void begin_line(struct shadow_stack *stack, int line, bool has_meters) {
    uint64_t *now = &stack->now.of[COUNTER_INSTRUCTIONS];
    uint64_t *settled = &stack->settled.of[COUNTER_INSTRUCTIONS];
    bool counted = *now > *settled;
    uint64_t earlier = *now - counted - *settled;
    if (has_meters) { /* What they have just read belongs to the instruction before. */
        *now -= counted;
        lcg_stack_settle(stack);
        *now += counted;
    } else if (earlier) {
        lcg_stack_line(stack)->of[COUNTER_INSTRUCTIONS] += earlier;
        *settled += earlier;
    }
    if (stack->top->edge) {
        stack->top->line = (uint32_t)MAX(line, 0);
    }
}

/* A shared hook gives us no line events, so each instruction is asked for its line. */
static void ask_line(struct shadow_stack *stack, lua_State *L, const lua_Debug *event) {
    lua_Debug info;
    lcg_copy_frame(&info, event);
    lua_getinfo(L, "l", &info);
    uint32_t line = (uint32_t)MAX(info.currentline, 0);
    if (stack->top->edge && stack->top->line != line) {
        lcg_stack_settle(stack);
        stack->top->line = line;
    }
}

ALWAYS_INLINE void handle(struct tracer *tracer, lua_State *L, lua_Debug *event, bool is_shared) {
    struct shadow_stack *stack = &tracer->stack;
    if (UNLIKELY(tracer->meters.counters)) {
        lcg_meters_read(&tracer->meters, stack, L);
        uint64_t due = lcg_meters_stack_due(&tracer->meters, tracer->vm->luajit, L, event);
        stack->now.of[COUNTER_ALLOCATED] += lcg_top_has_costs(stack) ? due : 0;
    }
    if (event->event == LUA_HOOKLINE && !is_shared) {
        begin_line(stack, event->currentline, tracer->meters.counters);
    } else if (event->event == LUA_HOOKCOUNT) {
        find_place(tracer, L, event);
        if (is_shared) {
            ask_line(stack, L, event);
        }
        stack->now.of[COUNTER_INSTRUCTIONS] += !(stack->top->marks & MARK_UNCOUNTED);
    } else if (event->event == LUA_HOOKRET) {
        lcg_stack_settle(stack);
        lcg_follow_return(tracer, L, event);
    } else if (lcg_is_call_event(event)) {
        lcg_stack_settle(stack);
        lcg_follow_call(tracer, L, event);
    }
    if (UNLIKELY(stack->failed)) {
        lcg_shortcut_drop(&tracer->shortcut);
    }
    lcg_dispatch_watch_deadline(tracer);
    if (UNLIKELY(tracer->meters.counters)) {
        lcg_meters_reset(&tracer->meters, stack);
    }
}

static NO_INLINE void on_any_event(struct tracer *tracer, lua_State *L, lua_Debug *event) {
    if (tracer || (tracer = lcg_dispatch(L, event, &lcg_line_counter, L))) {
        handle(tracer, L, event, false);
        lcg_event_end(tracer->gate);
        if (event->event != LUA_HOOKCOUNT) { /* which a line event may yet move */
            lcg_dispatch_do_chores(tracer, L);
        }
    }
}

/* The hook. The two commonest events, an instruction and a line in the top frame, end here. */
static void on_event(lua_State *L, lua_Debug *event) {
    struct tracer *tracer = lcg_shortcut_find(L);
    if (UNLIKELY(!tracer || !lcg_event_begin(tracer->gate))) {
        tracer = NULL;
    } else if (LIKELY(event->event == LUA_HOOKCOUNT)) {
        const struct frame *top = tracer->stack.top;
        if (LIKELY(top->key == lcg_frame_key(tracer->vm, event) && !top->marks &&
                   !lcg_meters_have_bytes(&tracer->meters))) {
            tracer->stack.now.of[COUNTER_INSTRUCTIONS]++;
            lcg_event_end(tracer->gate);
            return;
        }
    } else if (event->event == LUA_HOOKLINE && !tracer->meters.counters) {
        begin_line(&tracer->stack, event->currentline, false);
        if (LIKELY(!tracer->stack.failed)) {
            lcg_event_end(tracer->gate);
            return;
        }
    }
    on_any_event(tracer, L, event);
}

static void on_shared_event(void *data, lua_State *L, lua_Debug *event, enum shared_event kind) {
    struct tracer *tracer = data;
    if (lcg_dispatch_shared(tracer, L, event, &lcg_line_counter)) {
        if (UNLIKELY(kind == SHARED_AFTER_GAP)) {
            lcg_follow_after_gap(tracer, L, event);
        }
        handle(tracer, L, event, true);
        tracer->stack.top->marks |= kind == SHARED_LAST ? MARK_NEW_LINE : 0;
        lcg_event_end(tracer->gate);
        lcg_dispatch_do_chores(tracer, L);
    }
}

/* What the program's hook has spent is in no profile, as its instructions are in none. */
static void after_programs_hook(void *data, lua_State *L) {
    struct tracer *tracer = data;
    struct shadow_stack *stack = &tracer->stack;
    lcg_dispatch_begin_event(tracer);
    if (tracer->is_on && tracer->meters.counters) {
        lcg_meters_reset(&tracer->meters, stack);
    }
    /* After a hook has yielded, Lua 5.1 sends the count event of that instruction again. */
    if (!VM_SKIPS_EVENT_AFTER_HOOK_YIELDS && lua_status(L) == LUA_YIELD && tracer->running == L &&
        stack->now.of[COUNTER_INSTRUCTIONS] > stack->settled.of[COUNTER_INSTRUCTIONS]) {
        stack->now.of[COUNTER_INSTRUCTIONS]--;
        lcg_stack_settle(stack);
    }
    lcg_event_end(tracer->gate);
}

static bool on_entry(void *data) {
    struct tracer *tracer = data;
    bool is_by_host = tracer->is_on && lcg_threads_are_at_rest(tracer);
    tracer->meters.sees_returns |= is_by_host;
    return is_by_host;
}

/* A C function may still be on top: it has yielded, raised an error or been tail called. */
static void on_return_to_host(void *data) {
    struct meters *meters = &((struct tracer *)data)->meters;
    if (meters->time_began > meters->time_ended) {
        meters->time_ended = lcg_clock();
    }
}

struct hook_user lcg_tracer_hook_user(struct tracer *tracer) {
    bool times_calls = tracer->meters.times_calls;
    return (struct hook_user){.alone = tracer->counting->hook,
                              .on_entry = times_calls ? on_entry : NULL,
                              .on_return_to_host = times_calls ? on_return_to_host : NULL,
                              .on_shared = on_shared_event,
                              .after_programs_hook = after_programs_hook,
                              .period = 1,
                              .data = tracer};
}

static void settle(struct tracer *tracer, lua_State *next) {
    if (tracer->meters.counters) {
        lcg_meters_read(&tracer->meters, &tracer->stack, next);
        /* A host may do much between a yield and its next resume. */
        if (next && tracer->threads.count <= MAX_HELD_THREADS &&
            lua_status(tracer->running) == LUA_YIELD) {
            lcg_meters_defer_time(&tracer->meters, &tracer->stack);
        }
    }
    lcg_stack_settle(&tracer->stack);
}

const struct counting lcg_line_counter = {
    {on_event, LUA_MASKCALL | LUA_MASKRET | LUA_MASKLINE | LUA_MASKCOUNT, 1}, settle};
