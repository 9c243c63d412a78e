/* A *subject* is a Lua state under `lua-callgrind exec`. It follows the order on the board. */
#ifndef LCG_MODULE_SUBJECT_H
#define LCG_MODULE_SUBJECT_H

#include "exec/board.h"
#include "module/holder.h"

/* Makes the state a subject, and follows the order. L must be able to make calls. Raises no error.
 */
void lcg_subject_arrive(lua_State *L, struct board *board);

/* For an entry (record/hook/entries.h): follows the order. False if that has to wait. */
bool lcg_subject_enter(struct subject *subject, lua_State *L, lua_State *resumer, bool is_resume);

/* It changes when a subject has something to do that the order's version does not show. */
extern atomic_uint lcg_subject_news;

#endif
