/* Handles the events of a thread that has a relay: for the recorder, and then for the program. */
#ifndef LCG_RECORD_HOOK_RELAY_EVENTS_H
#define LCG_RECORD_HOOK_RELAY_EVENTS_H

#include "record/hook/hooks.h"

void lcg_on_relay_event(lua_State *L, lua_Debug *event, struct relay relay);

#endif
