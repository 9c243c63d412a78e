/*
 * How the C API reaches into a host's state. While a recording is under way we make no call there
 * if we can help it: even a hidden one may allocate, and the host's function would be charged.
 */
#ifndef LCG_MODULE_API_STATE_H
#define LCG_MODULE_API_STATE_H

#include "module/api.h"
#include "module/steering.h"

/* Both fail unless L can run code; the second also unless a recording is under way. */
lua_callgrind_status lcg_api_check_thread(lua_State *L);
lua_callgrind_status lcg_api_check_running(lua_State *L, const char *action);

/* Work that may raise an error. */
struct task {
    void (*perform)(lua_State *L, struct task *task);
    const void *argument;
    lua_callgrind_status status_of_error;
};

lua_callgrind_status lcg_api_protect(lua_State *L, struct task *task);

/* Keeps the function that performs tasks out of profiles. False when memory runs out. */
bool lcg_api_hide_perform(lua_State *L);

#endif
