/*
 * The shadow stack: the frames of the running coroutine, on top of those that wait for it.
 * The counters only ever run up. A frame notes them when it opens, and its edge gets the
 * difference when it closes.
 */
#ifndef LCG_RECORD_STACK_H
#define LCG_RECORD_STACK_H

#include "record/graph.h"

struct frame {
    uintptr_t key;           /* 0 once a tail call has replaced it, and for a thread's base */
    struct routine *routine; /* NULL for a thread's base */
    struct edge *edge;       /* NULL for a frame that does not show: its caller stands in */
    struct node *node;
    struct code *code; /* these two, the index and the guard are for counting by runs */
    const uint32_t *bytecode;
    uint32_t line;
    uint32_t return_index; /* of the next instruction in the frame below, or NONE */
    uint32_t branch;       /* in the tree, if there is one; NONE above all frames */
    bool guard;
    bool is_tail;  /* it replaced the frame below, and they end together */
    bool costly;   /* its node was not active already */
    bool nested;   /* but another node of its routine was */
    uint8_t marks; /* see follow.h */
    struct costs entry;
};

struct stack {
    struct frame *top;
    struct costs now;
    struct costs settled; /* how much of `now` has been charged to lines */
    struct frame *frames, *end;
    struct graph *graph;
    struct tree *tree; /* or NULL */
    struct costs tree_settled;
    uint32_t base;           /* the index of the running thread's base frame */
    uint32_t active_foreign; /* routines of ROLE_FOREIGN */
    bool failed;             /* memory ran out */
};

/* Starts with the root alone. The frames' memory is kept from one use to the next. */
bool lcg_stack_begin(struct stack *stack, struct graph *graph);
void lcg_stack_free(struct stack *stack);

bool lcg_stack_grow(struct stack *stack);

ALWAYS_INLINE uint32_t lcg_stack_index(const struct stack *stack, const struct frame *frame) {
    return (uint32_t)(frame - stack->frames);
}

/* Where the costs of the top frame's line go. */
ALWAYS_INLINE struct costs *lcg_stack_line(struct stack *stack) {
    struct costs *line = lcg_node_line(stack->top->node, stack->top->line);
    if (LIKELY(line)) {
        return line;
    }
    stack->failed = true;
    return &stack->top->node->unplaced;
}

/* Charges what has been counted since the last time to the top frame's line. */
ALWAYS_INLINE void lcg_stack_settle(struct stack *stack) {
    if (lcg_costs_equal(&stack->now, &stack->settled)) {
        return;
    }
    lcg_add_difference(lcg_stack_line(stack), &stack->now, &stack->settled);
    stack->settled = stack->now;
}

/* Charges what has been counted since the last time to the top frame's branch. */
void lcg_stack_settle_tree(struct stack *stack);

/* Finds the branch of the frame that has just been pushed, or that has become a tail call. */
void lcg_stack_open_branch(struct stack *stack);
void lcg_stack_rejoin_branch(struct stack *stack);

ALWAYS_INLINE void lcg_stack_open_native(struct stack *stack, struct frame *frame) {
    struct node *plain = frame->node->plain;
    frame->nested = plain->active_nodes++ > 0;
    if (!frame->nested && frame->routine->role == ROLE_FOREIGN) {
        plain->overlaps |= stack->active_foreign++ > 0;
    }
}

ALWAYS_INLINE void lcg_stack_close_native(struct stack *stack, const struct frame *frame) {
    frame->node->plain->active_nodes--;
    if (frame->nested) {
        lcg_add_difference(&frame->node->nested, &stack->now, &frame->entry);
    } else if (frame->node->routine->role == ROLE_FOREIGN) {
        stack->active_foreign--;
    }
}

/* Opens a frame along an edge, or a hidden one for NULL. Counts no call. NULL on failure. */
ALWAYS_INLINE struct frame *lcg_stack_push(struct stack *stack, struct routine *routine,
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
    frame->guard = frame->is_tail = frame->costly = frame->nested = false;
    frame->marks = 0;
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
    frame->node = edge->callee;
    frame->line = routine->line;
    if (frame->node->active++ == 0) {
        frame->costly = true;
        frame->node->first_frame = lcg_stack_index(stack, frame);
        if (routine->native) {
            lcg_stack_open_native(stack, frame);
        }
    }
    return frame;
}

ALWAYS_INLINE void lcg_stack_pop(struct stack *stack) {
    if (UNLIKELY(stack->tree)) {
        lcg_stack_settle_tree(stack);
    }
    const struct frame *frame = stack->top--;
    if (!frame->edge) {
        return;
    }
    frame->node->active--;
    if (frame->costly) {
        lcg_add_difference(&frame->edge->costs, &stack->now, &frame->entry);
        if (frame->node->context) {
            lcg_stack_close_native(stack, frame);
        }
    }
}

/* Closes the top frame, and those that it replaced by tail calls. */
ALWAYS_INLINE void lcg_stack_return(struct stack *stack) {
    bool more;
    do {
        more = stack->top->is_tail;
        lcg_stack_pop(stack);
    } while (more);
}

ALWAYS_INLINE void lcg_stack_unwind_to(struct stack *stack, const struct frame *frame) {
    while (stack->top > frame) {
        lcg_stack_pop(stack);
    }
}

/* The running thread's frame with this key, or NULL. */
ALWAYS_INLINE struct frame *lcg_stack_find(const struct stack *stack, uintptr_t key) {
    struct frame *frame = stack->top;
    for (; frame->key != key; frame--) {
        if (!frame->routine) {
            return NULL;
        }
    }
    return frame;
}

/* Gives each open edge its cost so far. */
void lcg_stack_flush(struct stack *stack);

/* Makes the top frame the successor of the one below it, as a tail call does. */
void lcg_stack_make_tail(struct stack *stack, uintptr_t key);

#endif
