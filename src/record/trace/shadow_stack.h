/*
 * The shadow stack: our copy of the frames of the running coroutine, on top of those that wait for
 * it. Each thread begins with a base frame, and the lowest frame of all stands for the root.
 *
 * The counters in `now` run on for the whole recording. A frame notes them when it opens, and its
 * edge gets the difference when it closes. So a call's inclusive cost needs no work in between.
 */
#ifndef LCG_RECORD_TRACE_SHADOW_STACK_H
#define LCG_RECORD_TRACE_SHADOW_STACK_H

#include "base/assertion.h"
#include "record/store/store.h"

struct frame {
    uintptr_t key;           /* lcg_frame_key; 0 after a tail call, and for a thread's base */
    struct routine *routine; /* NULL for a thread's base */
    struct edge *edge;       /* NULL for a frame that does not show: its caller stands in */
    struct node *node;
    struct code *code; /* these two, the index and the guard are for counting by runs */
    const uint32_t *bytecode;
    uint32_t line;
    uint32_t return_index; /* of the next instruction in the frame below, or NONE */
    uint32_t branch;       /* in the tree, if there is one; NONE above all frames */
    bool guard;
    bool is_tail;    /* it replaced the frame below, and they end together */
    uint8_t charges; /* bits of enum charge */
    uint8_t marks;   /* see follow.h */
    struct costs entry;
};

struct shadow_stack {
    struct frame *top;
    struct costs now;
    struct costs settled; /* how much of `now` has been charged to lines */
    struct frame *frames, *end;
    struct graph *graph;
    struct tree *tree; /* or NULL */
    struct costs tree_settled;
    uint32_t label;          /* of the running thread: a name in the store, or NONE */
    uint32_t base;           /* the index of the running thread's base frame */
    uint32_t active_foreign; /* routines of ROLE_FOREIGN */
    bool failed;             /* memory ran out */
};

/* Starts with the root alone, and keeps the memory of an earlier use. False if there is none. */
bool lcg_stack_begin(struct shadow_stack *stack, struct store *store);
void lcg_stack_free(struct shadow_stack *stack);

bool lcg_stack_grow(struct shadow_stack *stack);

ALWAYS_INLINE uint32_t lcg_stack_index(const struct shadow_stack *stack,
                                       const struct frame *frame) {
    return (uint32_t)(frame - stack->frames);
}

/* Whether no instruction has run since the top frame was opened. */
ALWAYS_INLINE bool lcg_has_run_nothing(const struct shadow_stack *stack) {
    return stack->top->entry.of[COUNTER_INSTRUCTIONS] == stack->now.of[COUNTER_INSTRUCTIONS];
}

/* Where the costs of the top frame's line go. */
ALWAYS_INLINE struct costs *lcg_stack_line(struct shadow_stack *stack) {
    struct costs *line = lcg_node_line(stack->top->node, stack->top->line);
    if (LIKELY(line)) {
        return line;
    }
    stack->failed = true;
    return &stack->top->node->unplaced;
}

/* Charges what has been counted since the last time to the top frame's line. */
ALWAYS_INLINE void lcg_stack_settle(struct shadow_stack *stack) {
    if (lcg_costs_equal(&stack->now, &stack->settled)) {
        return;
    }
    ASSERT(stack->now.of[COUNTER_INSTRUCTIONS] >= stack->settled.of[COUNTER_INSTRUCTIONS]);
    lcg_add_difference(lcg_stack_line(stack), &stack->now, &stack->settled);
    stack->settled = stack->now;
}

/* Charges what has been counted since the last time to the top frame's branch. */
void lcg_stack_settle_tree(struct shadow_stack *stack);

/* Follows the tree from now on, which a label needs. */
void lcg_stack_start_tree(struct shadow_stack *stack, struct tree *tree);

/* Finds the branch of the frame that has just been pushed, or that has become a tail call. */
void lcg_stack_open_branch(struct shadow_stack *stack);
void lcg_stack_rejoin_branch(struct shadow_stack *stack);

/* Opens a frame along an edge, or a hidden one for NULL. Counts no call. NULL on failure. */
ALWAYS_INLINE struct frame *lcg_stack_push(struct shadow_stack *stack, struct routine *routine,
                                           struct edge *edge, uintptr_t key) {
    if (UNLIKELY(stack->top + 1 == stack->end) && !lcg_stack_grow(stack)) {
        return NULL;
    }
    struct frame *frame = ++stack->top;
    /* One by one: compilers clear a whole frame with a slow string instruction. */
    frame->key = key;
    frame->routine = routine;
    frame->edge = edge;
    frame->code = NULL;
    frame->return_index = NONE;
    frame->guard = frame->is_tail = false;
    frame->charges = frame->marks = 0;
    frame->entry.of[0] = stack->now.of[0];
    frame->entry.of[1] = stack->now.of[1];
    frame->entry.of[2] = stack->now.of[2];
    if (UNLIKELY(stack->tree)) {
        lcg_stack_open_branch(stack);
    }
    if (UNLIKELY(!edge)) {
        frame->node = frame[-1].node;
        frame->line = frame[-1].line;
        return frame;
    }
    edge->was_open = true;
    frame->node = edge->callee;
    frame->line = routine->line;
    frame->charges =
        (uint8_t)lcg_open_call(edge, lcg_stack_index(stack, frame), &stack->active_foreign);
    return frame;
}

ALWAYS_INLINE void lcg_stack_pop(struct shadow_stack *stack) {
    ASSERT(stack->top > stack->frames);
    if (UNLIKELY(stack->tree)) {
        lcg_stack_settle_tree(stack);
    }
    const struct frame *frame = stack->top--;
    if (!frame->edge) {
        return;
    }
    /* Frames close in order, and nothing that one has counted is taken back. */
    ASSERT(frame->node->active > 0 && !(frame->charges & CHARGE_EDGE) == (frame->node->active > 1));
    ASSERT(stack->now.of[COUNTER_INSTRUCTIONS] >= frame->entry.of[COUNTER_INSTRUCTIONS]);
    lcg_charge_call(frame->edge, frame->charges, &stack->now, &frame->entry);
    lcg_close_call(frame->edge, frame->charges, &stack->active_foreign);
}

/* Closes the top frame, and those that it replaced by tail calls. */
ALWAYS_INLINE void lcg_stack_return(struct shadow_stack *stack) {
    bool more;
    do {
        more = stack->top->is_tail;
        lcg_stack_pop(stack);
    } while (more);
}

ALWAYS_INLINE void lcg_stack_unwind_to(struct shadow_stack *stack, const struct frame *frame) {
    while (stack->top > frame) {
        lcg_stack_pop(stack);
    }
}

/* The running thread's frame with this key, or NULL. */
ALWAYS_INLINE struct frame *lcg_stack_find(const struct shadow_stack *stack, uintptr_t key) {
    struct frame *frame = stack->top;
    for (; frame->key != key; frame--) {
        if (!frame->routine) {
            return NULL;
        }
    }
    return frame;
}

/* Gives each open edge its cost so far. */
void lcg_stack_flush(struct shadow_stack *stack);

/* Makes the top frame the successor of the one below it, as a tail call does. */
void lcg_stack_make_tail(struct shadow_stack *stack, uintptr_t key);

#endif
