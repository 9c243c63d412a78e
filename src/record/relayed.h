/* Handles the events of a thread that has a relay: for the recorder, and then for the program. */
#ifndef LCG_RECORD_RELAYED_H
#define LCG_RECORD_RELAYED_H

#include "record/hooks.h"

void lcg_on_relayed_event(lua_State *L, lua_Debug *event, struct relay relay);

/* To be called before the hooks' user goes away. */
void lcg_relayed_forget(struct hooks *hooks);

#endif
