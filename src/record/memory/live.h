/*
 * Brings a store's Live and Peak up to date from its ledger. A collection would run the program's
 * finalizers, so what is reachable comes from a walk of the heap instead.
 */
#ifndef LCG_RECORD_MEMORY_LIVE_H
#define LCG_RECORD_MEMORY_LIVE_H

#include "record/memory/ledger.h"

/* Without L there is no walk. Unless the last one still holds, Live then includes garbage. */
void lcg_settle_live(struct store *store, struct state *state, lua_State *L);

/*
 * For a safe point. A script's locals have gone out of scope by the time that its state closes, yet
 * they are where it keeps its data. This notes their slots, for a walk at that time.
 */
void lcg_note_script_locals(struct ledger *ledger, struct state *state, lua_State *L);

#endif
