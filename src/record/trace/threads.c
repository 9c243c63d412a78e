/*
 * `tracer->threads` has the running coroutine and those that wait for it, and the shadow stack has
 * their frames in the same order. A coroutine's cost thus goes to whoever resumed it:
 *
 *   event on    shadow stack, with | for a thread's base
 *   main        | main resume
 *   task        | main resume | job step     a new thread: enter it
 *   main        | main resume                it has yielded: save job and step, and close them
 *   task        | main tick resume | job step    restore them, under the new resumer
 *
 * The invariant: each of the first MAX_HELD_THREADS threads is held in ANCHOR_THREADS from its
 * entry until it is left. So it is alive when we ask whether it has yielded or ended.
 */
#include "record/trace/threads.h"

#include <stdlib.h>

#include "record/state/thread_labels.h"
#include "record/trace/follow.h"
#include "vm/resumers.h"

/*
 * We cannot see a coroutine being collected. One that we forget is read again from its stack,
 * which shows everything but tail calls, so those with tail calls are remembered for longer.
 */
enum { MAX_PLAIN_SUSPENDED = 1024, MAX_SUSPENDED = 65536 };

struct saved_frames {
    ARRAY(struct frame) all;
};

static struct saved_frames *saved_at(const struct tracer *tracer, uint32_t row) {
    return (struct saved_frames *)lcg_table_row(&tracer->suspended, row);
}

static void forget_suspended(struct tracer *tracer) {
    for (uint32_t row = 0; row < tracer->suspended.count; row++) {
        free(saved_at(tracer, row)->all.items);
    }
    lcg_table_free(&tracer->suspended);
}

static bool has_tail_call(const struct saved_frames *saved) {
    for (uint32_t at = 0; at < saved->all.count; at++) {
        if (saved->all.items[at].is_tail && !saved->all.items[at].routine->native) {
            return true;
        }
    }
    return false;
}

/* Drops the saved frames of threads that have been resumed, and those past the limits. */
static bool compact(struct tracer *tracer) {
    struct table kept = {.width = tracer->suspended.width};
    bool ok = true;
    for (uint32_t row = 0; ok && row < tracer->suspended.count; row++) {
        struct saved_frames *saved = saved_at(tracer, row);
        if (saved->all.count == 0) {
            continue;
        }
        if (kept.count >= (has_tail_call(saved) ? MAX_SUSPENDED : MAX_PLAIN_SUSPENDED)) {
            tracer->warnings |= has_tail_call(saved) ? 1 << WARNING_TAIL_CALLS_DROPPED : 0;
            tracer->fresh_graph = false;
            continue;
        }
        uint64_t *values = lcg_table_values(&kept, tracer->suspended.keys[row]);
        if ((ok = values != NULL)) {
            memcpy(values, saved, sizeof *saved);
            saved->all.items = NULL;
        }
    }
    forget_suspended(tracer);
    tracer->suspended = kept;
    tracer->next_compaction = kept.count + kept.count / 2 + 256;
    return ok;
}

/* No more room than is needed, since there may be many. */
static bool make_room(struct saved_frames *saved, uint32_t count) {
    if (count > saved->all.capacity) {
        struct frame *frames = realloc(saved->all.items, count * sizeof *frames);
        if (!frames) {
            return false;
        }
        saved->all.items = frames;
        saved->all.capacity = count;
    }
    return true;
}

static bool save_frames(struct tracer *tracer, lua_State *thread) {
    const struct frame *frames = tracer->stack.frames + tracer->stack.base + 1;
    uint32_t count = (uint32_t)(tracer->stack.top + 1 - frames);
    uint32_t row = lcg_table_find(&tracer->suspended, lcg_key_of_pointer(thread));
    if (UNLIKELY(row == NONE) &&
        (tracer->suspended.count < tracer->next_compaction || compact(tracer))) {
        row = lcg_table_add(&tracer->suspended, lcg_key_of_pointer(thread));
    }
    struct saved_frames *saved = row == NONE ? NULL : saved_at(tracer, row);
    if (!saved || !make_room(saved, count)) {
        return lcg_tracer_fail(tracer);
    }
    for (saved->all.count = 0; saved->all.count < count; frames++) {
        saved->all.items[saved->all.count++] = *frames;
    }
    return true;
}

/* Whether the thread is still where we left it, and not another one at the same address. */
static bool still_holds(struct tracer *tracer, lua_State *L, const lua_Debug *event,
                        const struct saved_frames *saved) {
    lua_Debug real;
    lcg_copy_frame(&real, event);
    if (lcg_is_call_event(event) && !lcg_vm_caller(tracer->vm, L, 1, &real)) {
        return false;
    }
    for (uint32_t at = saved->all.count; at-- > 0;) {
        if (saved->all.items[at].key == lcg_frame_key(tracer->vm, &real)) {
            const struct frame *frame = &saved->all.items[at];
            const void *prototype =
                frame->code && event->event == LUA_HOOKCOUNT
                    ? lcg_callee(lcg_vm_leaves_frames_silently(tracer->vm), L, event).prototype
                    : NULL;
            return (prototype &&
                    frame->routine == lcg_catalog_lua_quickly(tracer->catalog, prototype)) ||
                   frame->routine == lcg_catalog_routine(tracer->catalog, L, &real);
        }
    }
    return false;
}

/* Opens a saved frame. Its edge depends on who resumes, and on what else is active by now. */
static struct frame *reopen(struct tracer *tracer, const struct frame *was,
                            const struct frame *was_below) {
    struct shadow_stack *stack = &tracer->stack;
    struct edge *edge = was->edge;
    if (edge) {
        /* Its caller may have been dropped from a chain of tail calls. */
        bool has_no_caller = was_below && was_below->node != edge->caller;
        struct node *caller = has_no_caller ? edge->caller : stack->top->node;
        uint32_t line =
            has_no_caller || (was_below && was_below->edge) ? edge->line : stack->top->line;
        if ((caller != edge->caller || line != edge->line ||
             lcg_next_level(caller, edge->callee->plain) != edge->callee->level) &&
            !(edge = lcg_graph_edge(stack->graph, caller, line, was->routine))) {
            return NULL;
        }
    }
    return lcg_stack_push(stack, was->routine, edge, was->key);
}

/* Opens the frames that L had when it yielded, if we have them. Otherwise follow.c seeds them. */
static bool restore_frames(struct tracer *tracer, lua_State *L, const lua_Debug *event) {
    uint32_t row = lcg_table_find(&tracer->suspended, lcg_key_of_pointer(L));
    struct saved_frames *saved = row == NONE ? NULL : saved_at(tracer, row);
    if (!saved || saved->all.count == 0) {
        return true;
    }
    uint32_t count = still_holds(tracer, L, event, saved) ? saved->all.count : 0;
    saved->all.count = 0;
    /* LuaJIT's yield has returned by now. */
    if (count > 1 && tracer->vm->luajit && !tracer->meters.counters &&
        saved->all.items[count - 1].routine->role == ROLE_DIVERTS &&
        !saved->all.items[count - 1].is_tail) {
        count--;
    }
    for (uint32_t at = 0; at < count; at++) {
        const struct frame *was = &saved->all.items[at];
        struct frame *frame = reopen(tracer, was, at > 0 ? was - 1 : NULL);
        if (!frame) {
            return lcg_tracer_fail(tracer);
        }
        frame->line = frame->edge ? was->line : frame->line;
        frame->is_tail = was->is_tail;
        frame->marks = was->marks;
        frame->code = was->code ? frame->node->code : NULL;
        frame->bytecode = was->bytecode;
        frame->guard = was->guard;
        lcg_stack_rejoin_branch(&tracer->stack);
    }
    return true;
}

/* Holding a thread keeps it from being collected before we have seen how it ended. */
static bool is_held(const struct tracer *tracer) {
    return tracer->threads.count <= MAX_HELD_THREADS;
}

static void note_running(struct tracer *tracer) {
    struct active_thread thread =
        tracer->threads.count ? ARRAY_LAST(tracer->threads) : (struct active_thread){.label = NONE};
    tracer->running = thread.L;
    tracer->stack.base = thread.base;
    tracer->stack.label = thread.label;
    if (tracer->meters.allocations && tracer->stepping.proved) {
        tracer->meters.allocations->countdown =
            thread.L && is_held(tracer)
                ? lcg_countdown(tracer->vm->luajit, &tracer->stepping, thread.L)
                : NULL;
    }
}

/* A label's costs are kept by stack, so the first one starts the tree if there is none. */
static uint32_t find_label(struct tracer *tracer, lua_State *thread) {
    struct store *store = tracer->recorder.store;
    uint32_t label = lcg_store_name(store, lcg_label_of(tracer->recorder.state, thread));
    if (label != NONE && !tracer->stack.tree) {
        store->tree.max_depth = tracer->recorder.options->depth;
        store->tree.is_for_labels = true;
        lcg_stack_start_tree(&tracer->stack, &store->tree);
    }
    return label;
}

void lcg_threads_relabel(struct tracer *tracer) {
    if (tracer->stack.tree) {
        lcg_stack_settle_tree(&tracer->stack);
    }
    if (tracer->running && is_held(tracer)) {
        ARRAY_LAST(tracer->threads).label = find_label(tracer, tracer->running);
        note_running(tracer);
    }
}

/* Puts a thread on top of the running one, with its base frame alone. */
static bool enter(struct tracer *tracer, lua_State *thread) {
    const struct frame *base = lcg_stack_push(&tracer->stack, NULL, NULL, 0);
    if (!base ||
        !ARRAY_PUSH(tracer->threads,
                    (struct active_thread){thread, lcg_stack_index(&tracer->stack, base), NONE})) {
        return lcg_tracer_fail(tracer);
    }
    if (UNLIKELY(tracer->recorder.state->has_labels)) {
        ARRAY_LAST(tracer->threads).label = find_label(tracer, thread);
    }
    if (is_held(tracer)) {
        lua_pushthread(thread);
        lcg_anchor_set(tracer->catalog->helper, ANCHOR_THREADS, tracer->threads.count - 1, thread);
    }
    note_running(tracer);
    return true;
}

/* Closes the running thread's frames, and saves them if it may go on. */
static bool leave(struct tracer *tracer) {
    ASSERT(tracer->threads.count > 0 && !tracer->stack.frames[tracer->stack.base].routine);
    lua_State *thread = tracer->running;
    bool ok = (is_held(tracer) && lua_status(thread) != LUA_YIELD) || save_frames(tracer, thread);
    lcg_stack_unwind_to(&tracer->stack, tracer->stack.frames + tracer->stack.base - 1);
    if (UNLIKELY(tracer->meters.time_owed)) {
        lcg_meters_pay_time(&tracer->meters, &tracer->stack);
    }
    if (is_held(tracer)) {
        lcg_hooks_check(tracer->hooks, thread);
        lcg_anchor_release_thread(tracer->catalog->helper, tracer->threads.count - 1);
    }
    tracer->threads.count--;
    note_running(tracer);
    return ok;
}

/* Makes the running thread's innermost real frame the top. */
static bool catch_up(struct tracer *tracer) {
    lua_Debug real;
    return !lua_getstack(tracer->running, 0, &real) ||
           lcg_follow_frame(tracer, tracer->running, &real, 0);
}

static bool is_entered(const struct tracer *tracer, lua_State *thread) {
    for (uint32_t at = tracer->threads.count; at-- > 0;) {
        if (tracer->threads.items[at].L == thread) {
            return true;
        }
    }
    return false;
}

/* Whether the last event was Lua's call of `resume`. LuaJIT has none in finalizers to interfere. */
static bool is_resuming(const struct tracer *tracer) {
    const struct frame *top = tracer->stack.top;
    return tracer->vm->luajit && top->routine && !top->is_tail && top[-1].routine &&
           !top[-1].routine->native &&
           (top->routine->role == ROLE_RESUME || top->routine->role == ROLE_WRAPPED) &&
           lcg_has_run_nothing(&tracer->stack);
}

/* A thread that the host has resumed unannounced may have gone straight into compiled code. */
static void check_admission(struct tracer *tracer, lua_State *L, const lua_Debug *event) {
    struct state *state = tracer->recorder.state;
    const struct routine *resumer = tracer->stack.top->routine;
    lua_Debug caller;
    if (state->jit.must_be_full ||
        (resumer && (resumer->role == ROLE_RESUME || resumer->role == ROLE_WRAPPED)) ||
        lcg_table_find(&tracer->suspended, lcg_key_of_pointer(L)) != NONE) {
        return;
    }
    if (state->jit.is_partial && (!lcg_is_call_event(event) || lua_getstack(L, 1, &caller))) {
        tracer->warnings |= 1 << WARNING_COMPILED_CODE_RAN;
    }
    lcg_jit_distrust_host(state, L);
}

bool lcg_threads_switch(struct tracer *tracer, lua_State *L, const lua_Debug *event) {
    bool ok = true;
    lcg_mend_closing_thread(&tracer->vm->layout, L);
    if (is_entered(tracer, L)) {
        while (tracer->running != L) {
            ok &= leave(tracer);
        }
    } else if (is_resuming(tracer)) {
        ok = enter(tracer, L) && restore_frames(tracer, L, event);
    } else {
        /* A scheduler in C goes from one coroutine to the next with no event in between. */
        while (tracer->running && is_held(tracer) &&
               !lcg_vm_is_active(tracer->vm, tracer->running)) {
            ok &= leave(tracer);
        }
        ok = ok && (!tracer->running || !is_held(tracer) || catch_up(tracer));
        if (tracer->vm->luajit) {
            check_admission(tracer, L, event);
        }
        ok = ok && enter(tracer, L) && restore_frames(tracer, L, event);
    }
    return ok;
}

/* For a thread that is active as the recording begins. */
static bool adopt(struct tracer *tracer, lua_State *thread) {
    return lcg_hooks_take(tracer->hooks, thread) && enter(tracer, thread) && catch_up(tracer);
}

/* The caller must stay on the stack for as long as the tracer runs. */
static bool adopt_top_frame(struct tracer *tracer, lua_State *L) {
    lua_Debug real;
    struct routine *routine =
        lua_getstack(L, 0, &real) ? lcg_catalog_routine(tracer->catalog, L, &real) : NULL;
    return routine && lcg_hooks_take(tracer->hooks, L) && enter(tracer, L) &&
           lcg_stack_push(&tracer->stack, routine, NULL, lcg_frame_key(tracer->vm, &real));
}

bool lcg_threads_begin(struct tracer *tracer, lua_State *L, bool alone) {
    struct resumers resumers;
    tracer->suspended.width = (sizeof(struct saved_frames) + 7) / 8;
    lcg_find_resumers(&resumers, tracer->vm, alone ? NULL : tracer->hooks->main_thread, L);
    bool ok = true;
    for (uint32_t at = 0; ok && at < resumers.count; at++) {
        lcg_jit_admit(&tracer->recorder.state->jit, resumers.threads[at]);
        ok = (alone ? adopt_top_frame : adopt)(tracer, resumers.threads[at]);
    }
    return ok;
}

bool lcg_threads_are_at_rest(const struct tracer *tracer) {
    lua_Debug frame;
    for (uint32_t at = 0; at < MIN(tracer->threads.count, MAX_HELD_THREADS); at++) {
        lua_State *thread = tracer->threads.items[at].L;
        if (lua_status(thread) == 0 && lua_getstack(thread, 1, &frame)) {
            return false;
        }
    }
    return true;
}

void lcg_threads_check_hooks(struct tracer *tracer) {
    uint32_t held = tracer->hooks->in_use ? MIN(tracer->threads.count, MAX_HELD_THREADS) : 0;
    for (uint32_t at = 0; at < held; at++) {
        lcg_hooks_check(tracer->hooks, tracer->threads.items[at].L);
    }
    lcg_hook_watch_check(&tracer->hooks->watch);
}

void lcg_threads_unhook(struct tracer *tracer) {
    uint32_t held = MIN(tracer->threads.count, MAX_HELD_THREADS);
    for (uint32_t at = 0; at < held; at++) {
        lcg_hooks_give_back(tracer->hooks, tracer->threads.items[at].L);
        lcg_anchor_release_thread(tracer->catalog->helper, at);
    }
    if (tracer->hooks->main_thread) {
        lcg_hooks_give_back(tracer->hooks, tracer->hooks->main_thread);
    }
}

void lcg_threads_end(struct tracer *tracer) {
    lcg_stack_unwind_to(&tracer->stack, tracer->stack.frames);
    ASSERT(tracer->stack.active_foreign == 0);
    tracer->threads.count = 0;
    note_running(tracer);
    forget_suspended(tracer);
    tracer->next_compaction = 0;
}
