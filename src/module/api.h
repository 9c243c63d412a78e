/* What the files behind lua-callgrind.h share. */
#ifndef LCG_MODULE_API_H
#define LCG_MODULE_API_H

#include "vm/compat.h"

#pragma GCC visibility push(default)
#include "lua-callgrind.h"
#pragma GCC visibility pop

/* Keeps the message for lua_callgrind_message, and returns the status. */
lua_callgrind_status lcg_api_fail(lua_callgrind_status status, const char *format, ...)
    PRINTF_LIKE(2, 3);

/* The same for a message that is ready. A lack of memory gets its own status. */
lua_callgrind_status lcg_api_fail_with(lua_callgrind_status status, const char *message);

/* Fails if a setter has. */
lua_callgrind_status lcg_api_check_options(const lua_callgrind_options *options);

/* Pushes the table that Lua code would have given. May raise an error. */
void lcg_api_push_options(lua_State *L, const lua_callgrind_options *options);

#endif
