/*
 * Listens to the events of LuaJIT's compiler, beside any handler that the program gives to
 * jit.attach. The handlers lie in a table of the registry, one for each kind of event.
 */
#ifndef LCG_VM_TRACE_EVENTS_H
#define LCG_VM_TRACE_EVENTS_H

#include "vm/anchors.h"

/* The rest need this. */
bool lcg_has_trace_events(const struct vm *vm);

struct trace_listener {
    /*
     * Runs as a handler, with LuaJIT's arguments on the stack. With no arguments, the trace that is
     * being compiled will end unheard.
     */
    void (*on_event)(lua_State *L);
    /* Runs as the handler of each recorded instruction, in a trace for which the second is true. */
    void (*on_instruction)(lua_State *L);
    bool (*wants_instructions)(lua_State *L);
    const struct vm *(*find_vm)(lua_State *L); /* NULL once the state is closing */
};

/* Makes the handlers, and keeps them on the helper. May raise an error, and run finalizers. */
void lcg_trace_events_prepare(lua_State *helper, lua_State *L,
                              const struct trace_listener *listener);

/* Also for after each jit.attach, which may have taken our place. False when memory runs out. */
bool lcg_trace_events_attach(lua_State *helper, lua_State *L);
void lcg_trace_events_detach(lua_State *helper, lua_State *L);

/* The handlers, which a sampled stack may show. */
int lcg_on_trace_event(lua_State *L);
int lcg_on_recorded_instruction(lua_State *L);

#endif
