/*
 * The owner is a command or a key that records in the program's place. A program cannot know of it,
 * so its own start and stop must neither fail nor end the owner's recording: they do nothing.
 */
#ifndef LCG_MODULE_OWNER_H
#define LCG_MODULE_OWNER_H

#include "module/holder.h"

#define OWNER_IN_LOVE "a key in LÖVE"

/* `owner` is for one notice, and must be a constant. A recording under way is its own. NULL ends
 * it. */
void lcg_set_owner(lua_State *L, const char *owner);

/* Suspends the owner's recording, until the next owner has come and gone. False if there is none.
 */
bool lcg_make_way(lua_State *L);

/* Whether the running function of the module is the copy that the owner's Lua code has. */
bool lcg_is_owners_copy(lua_State *L);

/* Whether the running function of the module is the program's, and must do nothing. */
bool lcg_defers_to_owner(lua_State *L);

#endif
