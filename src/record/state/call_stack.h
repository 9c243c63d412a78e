/* Reads the real stack of a thread, and goes on through the threads that wait for it. */
#ifndef LCG_RECORD_STATE_CALL_STACK_H
#define LCG_RECORD_STATE_CALL_STACK_H

#include "record/state/state.h"
#include "vm/resumers.h"

struct call_frame {
    struct routine *routine;
    uint32_t line;
};

/* All zeroes is empty. Its memory serves one reading after another. */
struct call_stack {
    ARRAY(struct call_frame) frames; /* innermost first */
    const char *label;               /* of the innermost coroutine, or NULL */
};

enum { CURRENT_LINE = 0, MAX_INNER_FRAMES = MAX_NATIVE_CALLS + 3 };

/* A stack as it was a moment ago: what has gone since, and below that a part of the real one. */
struct stack_request {
    uint32_t depth; /* the innermost frames to keep; one named (dropped) stands for the rest */

    struct call_frame inner[MAX_INNER_FRAMES]; /* a NULL routine is one that had no memory */
    uint32_t inner_count;
    struct resumers resumers;
    int level; /* of the first frame to read in the last of those */
    int line;  /* of that frame, or CURRENT_LINE */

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
enum stack_outcome lcg_read_call_stack(struct call_stack *stack, struct state *state,
                                       const struct stack_request *request);

#endif
