/*
 * A safe point comes after its tick or allocation, and the thread may have moved on. This works out
 * where it was.
 */
#ifndef LCG_RECORD_STATE_RECALL_H
#define LCG_RECORD_STATE_RECALL_H

#include "record/state/call_stack.h"

/* Fills in the frames, the threads, the level and the line of the request. */
void lcg_recall_stack(struct stack_request *request, struct state *state,
                      const struct safe_point *point);

#endif
