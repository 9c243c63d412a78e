/*
 * Every event comes with its real frame, whose key names it while it lives. We look for that key on
 * the shadow stack (for a call, the caller's key), and close whatever lies above it:
 *
 *   shadow stack              event                   what we do
 *   main pcall load parse     instruction in main     an error has left three frames: close them
 *   main                      call of draw, by main   open draw
 *   main draw                 instruction in step     not found: seed, by reading the real stack
 *
 * Seeding finds the frames that were open before the recording began, or before we met a coroutine.
 *
 * A tail call replaces its maker's real frame. We keep both frames, so that the maker has the edge,
 * and close them together. LuaJIT reports a tail call as a plain call, so `classify` tells them
 * apart by where the callee's frame has landed.
 */
#include "record/trace/follow.h"

#include <stdlib.h>

#include "os/signals.h"
#include "vm/resumers.h"

/* Walking a stack takes quadratic time. */
enum { MAX_SEEDED_FRAMES = 1000 };

/* Of a host's C function, which may resume any coroutine that it is given. */
enum { MAX_THREAD_ARGUMENTS = 16 };

ALWAYS_INLINE struct frame *open_frame(struct tracer *tracer, struct routine *routine,
                                       uintptr_t key) {
    struct shadow_stack *stack = &tracer->stack;
    const struct frame *caller = stack->top;
    bool exposed = lcg_vm_leaves_frames_silently(tracer->vm) && !routine->native &&
                   (!caller->routine || caller->routine->role == ROLE_FOREIGN);
    struct edge *edge = NULL;
    if (routine->role != ROLE_HIDDEN &&
        !(edge = lcg_graph_edge(stack->graph, caller->node, caller->line, routine))) {
        lcg_tracer_fail(tracer);
        return NULL;
    }
    struct frame *frame = lcg_stack_push(stack, routine, edge, key);
    if (frame) {
        frame->marks = (exposed ? MARK_EXPOSED : 0) | (edge ? 0 : MARK_UNCOUNTED);
    }
    return frame;
}

struct unseen_frame {
    uintptr_t key;
    struct routine *routine;
    uint32_t line;
};

/*
 * A call that was open before the start counts once, however often a resume finds it again. A
 * coroutine's body has another edge for each resumer, so there only the first edge is a new call.
 */
static void count_open_call(const struct tracer *tracer, const struct frame *frame) {
    struct edge *edge = frame->edge;
    bool is_new = !edge->calls && (frame[-1].routine || edge->callee->plain->edges_in == 1);
    edge->calls += tracer->missed_calls || tracer->is_starting || tracer->fresh_graph || is_new;
}

static bool open_unseen(struct tracer *tracer, const struct unseen_frame *unseen, bool outermost) {
    /* The interpreter's own main function would stand above everything, and say nothing. */
    if (outermost && unseen->routine->role == ROLE_FOREIGN) {
        return lcg_stack_push(&tracer->stack, unseen->routine, NULL, unseen->key);
    }
    struct frame *frame = open_frame(tracer, unseen->routine, unseen->key);
    if (frame && frame->edge) {
        frame->line = unseen->line;
        count_open_call(tracer, frame);
    }
    return frame;
}

/* Walks down the real stack to a frame that we know, and opens those above it. */
static NO_INLINE bool seed(struct tracer *tracer, lua_State *L, lua_Debug real, int level) {
    struct shadow_stack *stack = &tracer->stack;
    ARRAY(struct unseen_frame) unseen = {0};
    struct frame *known = NULL;
    bool more = true, ok = true;
    for (; ok && more && unseen.count < MAX_SEEDED_FRAMES;
         more = lcg_vm_caller(tracer->vm, L, ++level, &real)) {
        uintptr_t key = lcg_frame_key(tracer->vm, &real);
        struct routine *routine = lcg_catalog_routine(tracer->catalog, L, &real);
        if ((known = lcg_stack_find(stack, key)) && known->routine == routine) {
            break;
        }
        known = NULL;
        lua_getinfo(L, "l", &real);
        ok = routine &&
             ARRAY_PUSH(unseen, (struct unseen_frame){key, routine, MAX(real.currentline, 0)});
    }
    tracer->warnings |= ok && more && !known ? 1 << WARNING_CALLERS_DROPPED : 0;
    lcg_stack_unwind_to(stack, known ? known : stack->frames + stack->base);
    for (bool outermost = !more && L == tracer->hooks->main_thread; ok && unseen.count > 0;
         outermost = false) {
        ok = open_unseen(tracer, &unseen.items[--unseen.count], outermost);
    }
    free(unseen.items);
    return ok || lcg_tracer_fail(tracer);
}

ALWAYS_INLINE bool go_to_frame(struct tracer *tracer, lua_State *L, const lua_Debug *real,
                               int level) {
    const struct frame *frame = lcg_stack_find(&tracer->stack, lcg_frame_key(tracer->vm, real));
    if (UNLIKELY(!frame)) {
        return seed(tracer, L, *real, level);
    }
    lcg_stack_unwind_to(&tracer->stack, frame);
    return true;
}

bool lcg_follow_frame(struct tracer *tracer, lua_State *L, const lua_Debug *frame, int level) {
    return go_to_frame(tracer, L, frame, level);
}

/* What a call event on LuaJIT means when the caller's frame is not the top. */
enum arrival { ARRIVAL_CALL, ARRIVAL_TAIL_CALL, ARRIVAL_RETRY };

/*
 * The top frame was called by `caller`, and so is the new one. Either the top has ended unseen, or
 * it has made a tail call. A built-in whose fast path fails announces its call a second time.
 */
static enum arrival classify(const struct tracer *tracer, lua_State *L, const struct frame *caller,
                             const struct routine *routine, uintptr_t key) {
    const struct frame *top = tracer->stack.top, *first = top;
    for (; first->is_tail; first--) {
    }
    if (first != caller + 1) {
        return ARRIVAL_CALL;
    }
    if (!top->routine->native) {
        return !(top->marks & MARK_EXPOSED) || tracer->tail_calling ? ARRIVAL_TAIL_CALL
                                                                    : ARRIVAL_CALL;
    }
    if (top->key != key || !lcg_has_run_nothing(&tracer->stack)) {
        return ARRIVAL_CALL;
    }
    if (top->marks & MARK_GIVES_WAY) {
        return ARRIVAL_TAIL_CALL;
    }
    if (top->routine != routine || !routine->retries) {
        return ARRIVAL_CALL;
    }
    /* C such as gsub may really call it twice in a row; a retry has converted its argument. */
    bool may_repeat = !top->is_tail &&
                      (!caller->routine || (caller->routine->native && !caller->routine->retries));
    bool converted = (lua_type(L, 1) == LUA_TSTRING) != !!(top->marks & MARK_STRING_FIRST);
    return !may_repeat || converted ? ARRIVAL_RETRY : ARRIVAL_CALL;
}

/* Coroutines that are older than the recording do not have our hook. */
static bool hook_coroutines(struct tracer *tracer, lua_State *L, lua_Debug *event, enum role role) {
    bool ok = true;
    if (role == ROLE_WRAPPED || !tracer->vm->optional.open_libraries) {
        lua_State *wrapped = lcg_wrapped_thread(L, event);
        ok = !wrapped || lcg_hooks_take(tracer->hooks, wrapped);
    }
    int last =
        role == ROLE_FOREIGN ? MIN(lua_gettop(L), MAX_THREAD_ARGUMENTS) : role == ROLE_RESUME;
    for (int index = 1; ok && index <= last; index++) {
        if (lua_isthread(L, index) && !lcg_vm_is_active(tracer->vm, lua_tothread(L, index))) {
            ok = lcg_hooks_take(tracer->hooks, lua_tothread(L, index));
        }
    }
    return ok || lcg_tracer_fail(tracer);
}

/* On LuaJIT they have it, but may be waiting to return into compiled code. */
static void admit_coroutines(struct tracer *tracer, lua_State *L, lua_Debug *event,
                             enum role role) {
    struct state *state = tracer->recorder.state;
    if (role == ROLE_FOREIGN) {
        for (int index = MIN(lua_gettop(L), MAX_THREAD_ARGUMENTS); index > 0; index--) {
            if (lua_isthread(L, index)) {
                lcg_jit_distrust_host(state, L);
            }
        }
        return;
    }
    lua_State *thread = role == ROLE_WRAPPED ? lcg_wrapped_thread(L, event) : lua_tothread(L, 1);
    if (thread && lua_status(thread) == LUA_YIELD) {
        lcg_jit_admit(&state->jit, thread);
    }
}

bool lcg_follow_native(struct tracer *tracer, lua_State *L, lua_Debug *event) {
    struct frame *frame = tracer->stack.top;
    enum role role = frame->routine->role;
    switch (role) {
    case ROLE_FOREIGN:
    case ROLE_RESUME:
    case ROLE_WRAPPED:
        if (UNLIKELY(tracer->recorder.state->jit.is_partial)) {
            admit_coroutines(tracer, L, event, role);
        }
        return !lcg_vm_hooks_each_thread(tracer->vm) || hook_coroutines(tracer, L, event, role);
    case ROLE_TOSTRING:
        if (tracer->vm->luajit && lua_gettop(L) > 0 && lua_type(L, 1) != LUA_TSTRING &&
            lcg_has_metafield(tracer->catalog->helper, L, 1, KEY_TOSTRING)) {
            frame->marks |= MARK_GIVES_WAY;
        }
        return true;
    default:
        return true;
    }
}

bool lcg_follow_call(struct tracer *tracer, lua_State *L, lua_Debug *event) {
    struct shadow_stack *stack = &tracer->stack;
    const struct vm *vm = tracer->vm;
    struct routine *routine = lcg_catalog_callee(tracer->catalog, L, event);
    if (UNLIKELY(!routine)) {
        return lcg_tracer_fail(tracer);
    }
    uintptr_t key = lcg_frame_key(vm, event);
    bool is_tail = event->event == EVENT_TAIL_CALL && stack->top->key == key;
    if (!is_tail) {
        lua_Debug real;
        lcg_copy_frame(&real, event);
        const struct frame *caller = lcg_vm_caller(vm, L, 1, &real)
                                         ? lcg_stack_find(stack, lcg_frame_key(vm, &real))
                                         : stack->frames + stack->base;
        enum arrival arrival = ARRIVAL_CALL;
        if (caller && caller != stack->top && lcg_vm_leaves_frames_silently(vm)) {
            arrival = classify(tracer, L, caller, routine, key);
        }
        if (arrival == ARRIVAL_RETRY) {
            return true;
        }
        is_tail = arrival == ARRIVAL_TAIL_CALL;
        if (UNLIKELY(!caller) && !seed(tracer, L, real, 1)) {
            return false;
        }
        if (caller && !is_tail) {
            lcg_stack_unwind_to(stack, caller);
        }
        if (VM_ITERATES_SILENTLY && stack->top->edge && !stack->top->routine->native) {
            lua_getinfo(L, "l", &real);
            stack->top->line = (uint32_t)MAX(real.currentline, 0);
        }
    }

    struct frame *frame = open_frame(tracer, routine, key);
    if (UNLIKELY(!frame)) {
        return false;
    }
    if (frame->edge && UNLIKELY(frame->edge->calls++ == 0)) {
        if (routine->role == ROLE_FOREIGN) { /* Its library may have been loaded just now. */
            lcg_hooks_intercept();
        }
        lcg_signals_renew(routine->main);
    }
    if (is_tail) {
        frame->marks |= routine->native ? 0 : frame[-1].marks & MARK_EXPOSED;
        lcg_stack_make_tail(stack, key);
    }
    if (routine->retries && lua_type(L, 1) == LUA_TSTRING) {
        stack->top->marks |= MARK_STRING_FIRST;
    }
    return routine->role == ROLE_PLAIN || lcg_follow_native(tracer, L, event);
}

bool lcg_follow_return(struct tracer *tracer, lua_State *L, const lua_Debug *event) {
    struct shadow_stack *stack = &tracer->stack;
    if (!go_to_frame(tracer, L, event, 0)) {
        return false;
    }
    const struct routine *returned = stack->top->routine;
    lcg_stack_return(stack);
    /* LuaJIT compares the next line with that of the return, if they are in one function. */
    if (lcg_vm_leaves_frames_silently(tracer->vm) && stack->top->routine == returned) {
        stack->top->marks |= MARK_NEW_LINE;
    }
    return true;
}

bool lcg_follow_instruction(struct tracer *tracer, lua_State *L, const lua_Debug *event) {
    struct shadow_stack *stack = &tracer->stack;
    struct frame *top = stack->top;
    uintptr_t key = lcg_frame_key(tracer->vm, event);
    /* A function's frame may move between its call event and its first instruction. */
    if (top->routine && !top->routine->native && lcg_has_run_nothing(stack)) {
        if (tracer->vm->luajit && key > top->key) { /* above its varargs */
            top->key = key;
        } else if (VM_MOVES_TAIL_CALLS_LATE && !tracer->vm->luajit && top[-1].key == key &&
                   !top[-1].routine->native) { /* over the function that tail-called it */
            lcg_stack_make_tail(stack, key);
        }
    }
    return go_to_frame(tracer, L, event, 0);
}

bool lcg_follow_after_gap(struct tracer *tracer, lua_State *L, const lua_Debug *event) {
    struct shadow_stack *stack = &tracer->stack;
    lua_Debug real;
    lcg_copy_frame(&real, event);
    lcg_stack_settle(stack);
    while (stack->top->routine && !stack->top->routine->native) { /* Only C catches errors. */
        lcg_stack_pop(stack);
    }
    int level = lcg_is_call_event(event);
    if (event->event > LUA_HOOKCOUNT || (level && !lcg_vm_caller(tracer->vm, L, level, &real))) {
        return true;
    }
    tracer->missed_calls = true;
    bool ok = seed(tracer, L, real, level);
    tracer->missed_calls = false;
    return ok;
}

void lcg_follow_exposed(struct tracer *tracer, lua_State *L) {
    const struct layout *layout = &tracer->vm->layout;
    if (!layout->saved_pc) {
        tracer->tail_calling = true; /* by far the likelier of the two */
        return;
    }
    int callee = lcg_luajit_tail_callee(layout, L);
    tracer->tail_calling =
        callee && (lua_isfunction(L, callee) ||
                   lcg_has_metafield(tracer->catalog->helper, L, callee, KEY_CALL));
}
