/*
 * A thread has one hook. While the program and a recorder both want it, it holds a relay: a hook of
 * ours that stands for the program's. Each of the program's hooks has a relay of its own, so the
 * thread itself tells which one it has, and a new coroutine inherits that as it would the original.
 *
 * Nothing here uses a Lua stack, allocates or locks, since a host may set a hook from a signal
 * handler. Such a change leaves a *fresh* relay, and relay_events.c takes it up at the next event.
 */
#ifndef LCG_RECORD_HOOK_RELAYS_H
#define LCG_RECORD_HOOK_RELAYS_H

#include "vm/vm.h"

/* What a relay's mask has beside the program's own events. */
enum { RELAY_EVENTS = LUA_MASKCALL | LUA_MASKRET | LUA_MASKCOUNT };

struct relay {
    uint32_t number; /* NONE for a hook that is no relay */
    bool is_fresh;
};

typedef void relay_handler(lua_State *L, lua_Debug *event, struct relay relay);

/* From now on every relay calls `handler`, and `recorders_hook` counts as ours. */
void lcg_relays_serve(relay_handler *handler, lua_Hook recorders_hook);

/* The number of the relay for a hook, which may be none. NONE if there are too many kinds. */
uint32_t lcg_relay_for(struct hook own);

struct relay lcg_relay_of(lua_Hook function);
lua_Hook lcg_relay_function(uint32_t number);

/* The hook that a relay stands for. Its count is the latest, if it has had to serve several. */
struct hook lcg_relayed_hook(uint32_t number);
void lcg_relay_note_count(uint32_t number, int count);

/* Whether it is a relay or a recorder's own hook. */
bool lcg_is_our_hook(lua_Hook function);

/* The hook that the thread would have without us. */
struct hook lcg_programs_hook(lua_State *thread);

/* lua_sethook on the program's behalf: gives the thread a fresh relay, or else `own` itself. */
void lcg_relay_hook(lua_State *thread, struct hook own);

/*
 * A hook that a signal handler or another thread sets may fall between our reading of a thread's
 * hook and our writing of it. So read the first before, and give it to the second afterwards, which
 * sets any such hook again and returns whether there was one.
 */
uint32_t lcg_relays_settings(void);
bool lcg_relays_repeat_setting(lua_State *thread, uint32_t settings_before);

/* lua_sethook, with a note of the process's latest hook, since LuaJIT's profiler can undo it. */
void lcg_set_unrelayed_hook(lua_State *thread, struct hook own);
struct hook lcg_latest_unrelayed_hook(void);

/* For a signal handler: whether it has interrupted lcg_relay_hook, or another thread is in it. */
bool lcg_relays_are_being_set(void);

/*
 * Makes C code that imports Lua's hook functions use lcg_programs_hook and lcg_relay_hook. Code
 * that is linked into one file with Lua is out of reach. It may be called again when more code has
 * been loaded.
 */
void lcg_relays_intercept(void);

/*
 * Counts the recordings that want every coroutine, by +1 and -1. While there is one, a hook that C
 * code sets is relayed even on a coroutine that we have not met.
 */
void lcg_relays_want_all_threads(int change);

#endif
