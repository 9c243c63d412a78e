/*
 * An *entry* is a call of lua_resume, lua_pcall or lua_call by C code outside Lua. It shows what no
 * hook does: a coroutine that is about to run without one, the moment at which the host takes over
 * again, and a place where the whole API may be used. Code that is linked into one file with Lua
 * is out of reach.
 */
#ifndef LCG_RECORD_HOOK_ENTRIES_H
#define LCG_RECORD_HOOK_ENTRIES_H

#include "vm/compat.h"

/* It may be called again when more code has been loaded. */
void lcg_entries_intercept(void);

struct entry_watcher {
    void *(*on_entry)(lua_State *thread); /* Returns what waits for the return, or NULL. */
    void (*on_return)(void *waiter);
};

/* Counts the recordings that want to hear of entries, by +1 and -1. All have the same watcher. */
void lcg_entries_want(const struct entry_watcher *wanting, int change);

/* From now on `listener` comes first in every entry of the process. */
void lcg_entries_listen(void (*listener)(lua_State *L, lua_State *resumer, int callee));

#endif
