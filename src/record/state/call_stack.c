/* Walks from the innermost frame outwards, and has the catalog say which function each one runs. */
#include "record/state/call_stack.h"

#include "record/state/thread_labels.h"

struct reading {
    struct call_stack *stack;
    struct state *state;
    const struct stack_request *request;
    bool is_cut, has_visited;
    enum stack_outcome outcome;
};

static void push_frame(struct reading *reading, struct routine *routine, uint32_t line) {
    if (!routine || !ARRAY_PUSH(reading->stack->frames, (struct call_frame){routine, line})) {
        reading->outcome = STACK_LACKS_MEMORY;
    }
}

static bool goes_on(const struct reading *reading) {
    return !reading->is_cut && reading->outcome == STACK_READ;
}

static void add_frame(struct reading *reading, struct routine *routine, uint32_t line) {
    uint32_t count = reading->stack->frames.count;
    if (routine && routine->role == ROLE_HIDDEN) {
        reading->outcome = count == 0 ? STACK_IS_IN_PROFILER : reading->outcome;
    } else if (!(reading->is_cut = count == reading->request->depth)) {
        push_frame(reading, routine, line);
    }
}

static void add_real_frame(struct reading *reading, lua_State *thread, lua_Debug *frame,
                           struct routine *routine, int line) {
    const struct stack_request *request = reading->request;
    if (line == CURRENT_LINE) {
        lua_getinfo(thread, "l", frame);
        line = frame->currentline;
    }
    add_frame(reading, routine, line < 0 && routine ? routine->line : (uint32_t)line);
    if (request->visit && !reading->has_visited && goes_on(reading) && !routine->native &&
        routine->role != ROLE_HIDDEN) {
        reading->has_visited = request->visit(request->data, thread, frame, routine);
    }
}

static void read_thread(struct reading *reading, lua_State *thread, int first_level, int line) {
    struct state *state = reading->state;
    lua_Debug next;
    bool more = lua_getstack(thread, 0, &next);
    for (int level = 0; more && goes_on(reading); level++) {
        lua_Debug frame;
        lcg_copy_frame(&frame, &next);
        more = lcg_vm_caller(&state->vm, thread, level + 1, &next);
        if (level < first_level) {
            continue;
        }
        struct routine *routine = lcg_catalog_routine(&state->catalog, thread, &frame);
        /* The interpreter's own main function would stand above everything, and say nothing. */
        bool is_interpreters_main = routine && routine->role == ROLE_FOREIGN && !more &&
                                    reading->stack->frames.count > 0 && level > 0 &&
                                    thread == state->hooks.main_thread;
        if (!is_interpreters_main) {
            add_real_frame(reading, thread, &frame, routine,
                           level == first_level ? line : CURRENT_LINE);
        }
    }
}

enum stack_outcome lcg_read_call_stack(struct call_stack *stack, struct state *state,
                                       const struct stack_request *request) {
    struct reading reading = {stack, state, request, .outcome = STACK_READ};
    const struct resumers *resumers = &request->resumers;
    stack->frames.count = 0;
    stack->label =
        resumers->count ? lcg_label_of(state, resumers->threads[resumers->count - 1]) : NULL;
    for (uint32_t at = 0; at < request->inner_count && goes_on(&reading); at++) {
        add_frame(&reading, request->inner[at].routine, request->inner[at].line);
    }
    for (uint32_t at = resumers->count; at-- > 0;) {
        bool is_last = at + 1 == resumers->count;
        read_thread(&reading, resumers->threads[at], is_last ? request->level : 0,
                    is_last ? request->line : CURRENT_LINE);
    }
    if (reading.outcome == STACK_READ && (reading.is_cut || stack->frames.count == 0)) {
        const char *name = reading.is_cut ? NAME_DROPPED : NAME_HOST;
        push_frame(&reading, lcg_catalog_stand_in(&state->catalog, name), 0);
    }
    return reading.outcome;
}
