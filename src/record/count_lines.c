#include "record/count_lines.h"

#include "record/dispatch.h"
#include "record/follow.h"

static NO_INLINE void find_place(struct tracer *tracer, lua_State *L, const lua_Debug *event) {
    struct stack *stack = &tracer->stack;
    bool moved = stack->top->key != lcg_frame_key(tracer->vm, event);
    if (moved || stack->top->marks & MARK_NEW_LINE) {
        lcg_stack_settle(stack);
        if (moved && !lcg_follow_instruction(tracer, L, event)) {
            return;
        }
        if (tracer->vm->luajit && stack->top->edge) {
            lua_Debug info;
            info.i_ci = event->i_ci;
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
ALWAYS_INLINE void begin_line(struct stack *stack, int line, bool has_meters) {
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

/* A debugger may change its hook from inside, and still expects its events. */
static NO_INLINE void forward(struct tracer *tracer, lua_State *L, lua_Debug *event) {
    lcg_hooks_forward(&tracer->hooks, L, event);
    if (tracer->on && tracer->running == L && !lcg_hooks_are_ours(&tracer->hooks, L)) {
        tracer->stack.failed |= !lcg_hooks_take(&tracer->hooks, L);
        lcg_hooks_select(&tracer->hooks, L);
    }
}

static NO_INLINE void on_any_event(struct tracer *tracer, lua_State *L, lua_Debug *event) {
    if (!tracer && !(tracer = lcg_dispatch(L, event, &lcg_line_counter, L))) {
        return;
    }
    struct stack *stack = &tracer->stack;
    if (UNLIKELY(tracer->meters.counters)) {
        lcg_meters_read(&tracer->meters, stack, L);
    }
    if (event->event == LUA_HOOKLINE) {
        begin_line(stack, event->currentline, tracer->meters.counters);
    } else if (event->event == LUA_HOOKCOUNT) {
        find_place(tracer, L, event);
        stack->now.of[COUNTER_INSTRUCTIONS] += !(stack->top->marks & MARK_UNCOUNTED);
    } else if (event->event == LUA_HOOKRET) {
        lcg_stack_settle(stack);
        lcg_follow_return(tracer, L, event);
    } else if (lcg_is_call_event(event)) {
        lcg_stack_settle(stack);
        lcg_follow_call(tracer, L, event);
    }
    if (UNLIKELY(stack->failed)) {
        lcg_dispatch_drop_shortcut(tracer);
    }
    if (UNLIKELY(tracer->hooks.displaced.mask)) {
        forward(tracer, L, event);
    }
    if (UNLIKELY(tracer->meters.counters) && tracer->on) {
        lcg_meters_reset(&tracer->meters, stack);
    }
}

static void on_event(lua_State *L, lua_Debug *event) {
    struct tracer *tracer = lcg_dispatch_quickly(L);
    if (LIKELY(tracer && event->event == LUA_HOOKCOUNT)) {
        const struct frame *top = tracer->stack.top;
        if (LIKELY(top->key == lcg_frame_key(tracer->vm, event) &&
                   !(top->marks | tracer->hooks.displaced.mask) &&
                   tracer->meters.allocations->bytes == tracer->meters.bytes_seen)) {
            tracer->stack.now.of[COUNTER_INSTRUCTIONS]++;
            return;
        }
    } else if (tracer && event->event == LUA_HOOKLINE &&
               !(tracer->meters.counters | tracer->hooks.displaced.mask)) {
        begin_line(&tracer->stack, event->currentline, false);
        if (LIKELY(!tracer->stack.failed)) {
            return;
        }
    }
    on_any_event(tracer, L, event);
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
