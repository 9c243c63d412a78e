/* What the shadow stack does seldom: it grows, follows the tree of stacks, and folds tail calls. */
#include "record/trace/shadow_stack.h"

#include <stdlib.h>

bool lcg_stack_grow(struct shadow_stack *stack) {
    uint32_t capacity = stack->frames ? lcg_stack_index(stack, stack->end) : 0;
    uint32_t top = stack->frames ? lcg_stack_index(stack, stack->top) : 0;
    if (!lcg_array_grow(&stack->frames, &capacity, (size_t)capacity + 64, sizeof(struct frame))) {
        stack->failed = true;
        return false;
    }
    stack->top = stack->frames + top;
    stack->end = stack->frames + capacity;
    return true;
}

bool lcg_stack_begin(struct shadow_stack *stack, struct store *store) {
    struct graph *graph = &store->graph;
    *stack = (struct shadow_stack){.top = stack->frames,
                                   .frames = stack->frames,
                                   .end = stack->end,
                                   .graph = graph,
                                   .label = NONE};
    if (!stack->frames && !lcg_stack_grow(stack)) {
        return false;
    }
    *stack->top = (struct frame){.node = graph->nodes.items[0], .branch = NONE};
    stack->tree = store->tree.max_depth ? &store->tree : NULL;
    return true;
}

void lcg_stack_free(struct shadow_stack *stack) {
    free(stack->frames);
}

static void settle_branch(struct shadow_stack *stack, uint32_t branch) {
    if (UNLIKELY(stack->label != NONE) && branch != NONE &&
        !lcg_costs_equal(&stack->now, &stack->tree_settled)) {
        branch = lcg_tree_leaf(stack->tree, branch, stack->label);
        stack->failed |= branch == NONE;
    }
    if (branch != NONE) {
        lcg_add_difference(&lcg_branch(stack->tree, branch)->own, &stack->now,
                           &stack->tree_settled);
    }
    stack->tree_settled = stack->now;
}

void lcg_stack_settle_tree(struct shadow_stack *stack) {
    settle_branch(stack, stack->top->branch);
}

void lcg_stack_open_branch(struct shadow_stack *stack) {
    struct frame *top = stack->top;
    top->branch = top[-1].branch;
    settle_branch(stack, top->branch);
    struct edge *edge = top->edge;
    if (edge && (edge->from_branch != top->branch || edge->to_branch == NONE)) {
        edge->from_branch = top->branch;
        edge->to_branch =
            lcg_tree_child(stack->tree, (struct branch_key){top->branch, edge->callee->id, 0});
        stack->failed |= edge->to_branch == NONE;
    }
    top->branch = edge ? edge->to_branch : top->branch;
}

void lcg_stack_start_tree(struct shadow_stack *stack, struct tree *tree) {
    struct frame *top = stack->top;
    stack->tree = tree;
    stack->tree_settled = stack->now;
    for (stack->top = stack->frames; stack->top < top;) {
        stack->top++;
        lcg_stack_open_branch(stack);
    }
}

/* A loop of tail calls would otherwise be an endless stack. */
void lcg_stack_rejoin_branch(struct shadow_stack *stack) {
    for (const struct frame *earlier = stack->top; stack->tree && earlier->is_tail;) {
        if ((--earlier)->node->plain == stack->top->node->plain) {
            stack->top->branch = earlier->branch;
            return;
        }
    }
}

void lcg_stack_flush(struct shadow_stack *stack) {
    if (stack->tree) {
        lcg_stack_settle_tree(stack);
    }
    for (struct frame *frame = stack->frames; frame <= stack->top; frame++) {
        if (frame->charges) {
            lcg_charge_call(frame->edge, frame->charges, &stack->now, &frame->entry);
            frame->entry = stack->now;
        }
    }
}

/*
 * Whether frames further down in this thread pay for all that this one does. Those of a resumer
 * will not do, since the thread may go on under another.
 */
static bool is_repeat(const struct shadow_stack *stack, const struct frame *frame) {
    const struct edge *edge = frame->edge;
    if (frame->charges || !frame->is_tail) {
        return false;
    }
    if (!edge || edge->caller->plain->first_frame > stack->base) {
        return true;
    }
    for (const struct frame *earlier = frame; earlier->is_tail;) {
        if ((--earlier)->edge == edge) {
            return true;
        }
    }
    return false;
}

/* A repeat carries no cost, so dropping it keeps an endless chain in constant memory. */
void lcg_stack_make_tail(struct shadow_stack *stack, uintptr_t key) {
    struct frame *top = stack->top, *replaced = top - 1;
    ASSERT(replaced->routine && lcg_stack_index(stack, replaced) > stack->base);
    top->key = key;
    top->is_tail = true;
    replaced->key = 0;
    lcg_stack_rejoin_branch(stack);
    if (is_repeat(stack, replaced)) {
        replaced->node->active -= replaced->edge != NULL;
        top->node->first_frame -= (top->charges & CHARGE_EDGE) != 0;
        *replaced = *top;
        stack->top = replaced;
    }
}
