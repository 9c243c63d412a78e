/* Walks from the innermost frame outwards, and has the catalog say which function each one runs. */
#include "record/state/call_stack.h"

#include "vm/resumers.h"

struct reading {
    struct call_stack *stack;
    struct state *state;
    struct stack_request request;
    bool is_cut, failed;
};

/* `routine` is NULL if there was no memory for it. */
static void push_frame(struct reading *reading, struct routine *routine, int line) {
    reading->failed |=
        !routine || !ARRAY_PUSH(reading->stack->frames, (struct call_frame){routine, MAX(line, 0)});
}

static void add_frame(struct reading *reading, struct routine *routine, int line) {
    if (!(reading->is_cut = reading->stack->frames.count == reading->request.depth)) {
        push_frame(reading, routine, line);
    }
}

static void add_real_frame(struct reading *reading, lua_State *thread, lua_Debug *frame,
                           struct routine *routine, int line) {
    struct stack_request *request = &reading->request;
    if (line == CURRENT_LINE) {
        lua_getinfo(thread, "l", frame);
        line = frame->currentline;
    }
    add_frame(reading, routine, line < 0 ? (int)routine->line : line);
    if (request->visit && !routine->native &&
        request->visit(request->data, thread, frame, routine)) {
        request->visit = NULL;
    }
}

/* False if the innermost frame is the profiler's own. */
static bool read_thread(struct reading *reading, lua_State *thread, bool is_running) {
    struct state *state = reading->state;
    lua_Debug next;
    bool more = lua_getstack(thread, 0, &next);
    for (int level = 0; more && !reading->is_cut && !reading->failed; level++) {
        lua_Debug frame;
        lcg_copy_frame(&frame, &next);
        more = lcg_vm_caller(&state->vm, thread, level + 1, &next);
        bool is_top = is_running && level == 0;
        if (is_top && reading->request.skips_top) {
            continue;
        }
        struct routine *routine = lcg_catalog_routine(&state->catalog, thread, &frame);
        if ((reading->failed = !routine)) {
            break;
        }
        if (routine->role == ROLE_HIDDEN && reading->stack->frames.count == 0) {
            return false;
        }
        /* The interpreter's own main function would stand above everything, and say nothing. */
        bool is_interpreters_main = routine->role == ROLE_FOREIGN && !more && level > 0 &&
                                    thread == state->hooks.main_thread;
        if (routine->role != ROLE_HIDDEN && !is_interpreters_main) {
            add_real_frame(reading, thread, &frame, routine,
                           is_top ? reading->request.line : CURRENT_LINE);
        }
    }
    return true;
}

enum stack_outcome lcg_read_call_stack(struct call_stack *stack, struct state *state, lua_State *L,
                                       struct stack_request request) {
    struct reading reading = {.stack = stack, .state = state, .request = request};
    struct resumers resumers;
    stack->frames.count = 0;
    if (request.extra_name) {
        add_frame(&reading, lcg_catalog_stand_in(&state->catalog, request.extra_name), 0);
    }
    lcg_find_resumers(&resumers, &state->vm, state->hooks.main_thread, L);
    for (uint32_t at = resumers.count; at-- > 0;) {
        if (!read_thread(&reading, resumers.threads[at], at + 1 == resumers.count)) {
            return STACK_IS_IN_PROFILER;
        }
    }
    /* With no frame at all, it is the host that has been busy. */
    if (reading.is_cut || stack->frames.count == 0) {
        const char *name = reading.is_cut ? NAME_DROPPED : NAME_SOME_C;
        push_frame(&reading, lcg_catalog_stand_in(&state->catalog, name), 0);
    }
    return reading.failed ? STACK_LACKS_MEMORY : STACK_READ;
}
