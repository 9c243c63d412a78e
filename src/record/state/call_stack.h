/* Reads the real stack of a thread, and goes on through the threads that wait for it. */
#ifndef LCG_RECORD_STATE_CALL_STACK_H
#define LCG_RECORD_STATE_CALL_STACK_H

#include "record/state/state.h"

struct call_frame {
    struct routine *routine;
    uint32_t line;
};

/* All zeroes is empty. Its memory serves one reading after another. */
struct call_stack {
    ARRAY(struct call_frame) frames; /* innermost first */
};

enum { CURRENT_LINE = 0, FIRST_LINE = -1 };

struct stack_request {
    uint32_t depth; /* the innermost frames to keep; one named (dropped) stands for the rest */

    /* How the moment that matters differs from the one at which the stack is read. */
    bool skips_top;         /* that function had not been called yet */
    int line;               /* of the top frame: a number, CURRENT_LINE or FIRST_LINE */
    const char *extra_name; /* of one more frame inside that, or NULL; it must be a constant */

    /* Or NULL. Gets each Lua frame, innermost first, until it returns true. */
    bool (*visit)(void *data, lua_State *thread, lua_Debug *frame, const struct routine *routine);
    void *data;
};

enum stack_outcome {
    STACK_READ, /* and it has at least one frame */
    STACK_IS_IN_PROFILER,
    STACK_LACKS_MEMORY,
};

/* For a safe point: it runs no Lua code, and allocates nothing on the Lua heap. */
enum stack_outcome lcg_read_call_stack(struct call_stack *stack, struct state *state, lua_State *L,
                                       struct stack_request request);

#endif
