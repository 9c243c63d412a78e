/*
 * The label that the program has given each coroutine. They are in a weak table, since a new
 * coroutine may get the address of one that was collected.
 */
#ifndef LCG_RECORD_STATE_THREAD_LABELS_H
#define LCG_RECORD_STATE_THREAD_LABELS_H

#include "record/state/state.h"

/* Makes the table, unless it is there. May raise an error, and may run finalizers. */
void lcg_labels_open(struct state *state, lua_State *L);

/* These two need the table. The first pushes L's label, or nil. */
void lcg_push_label(const struct state *state, lua_State *L);

/* Pops a coroutine and then its label, or nil. May raise an error, but runs no finalizer. */
void lcg_set_label(const struct state *state, lua_State *L);

/* For a hook too. NULL if it has none. The thread must be alive, with a free slot. */
const char *lcg_label_of(const struct state *state, lua_State *thread);

void lcg_labels_forget(struct state *state);

#endif
