/* An oracle for the call graph, which walks the real stack at every instruction and call. */
#ifndef SUPPORT_WALK_H
#define SUPPORT_WALK_H

#include <lua.h>

/* walk(fn, labels, repeaters): calls fn, and returns the edges below it as a list of
 * { caller, line, callee, calls, cost }. The same ends may occur more than once.
 *
 * A Lua function is known by the line of its definition, so all must be in one chunk. `labels`
 * maps built-ins and C functions to numbers below -1; those that it lacks are -1.
 * LuaJIT reports a built-in that retries as two calls. So two calls in a row of one C function
 * count as one there, unless it is a key of `repeaters`. Coroutines must be made by fn. */
int walk(lua_State *L);

/* A C host says that its protected call is over, which no event on LuaJIT does. */
void walk_note_host(void);

/* Up to Lua 5.4.2 a count hook aborts the handlers that coroutine.close runs, unless it does this.
 */
static inline void clear_stale_yield(lua_State *L) {
    if (LUA_VERSION_NUM == 504 && lua_status(L) == LUA_YIELD)
        ((char *)L)[sizeof(void *) + 2] = 0;
}

#endif
