/* What the files behind lua-callgrind.h share. */
#ifndef LCG_MODULE_API_H
#define LCG_MODULE_API_H

#include "options/rules.h"
#include "vm/compat.h"

#pragma GCC visibility push(default)
#include "lua-callgrind.h"
#pragma GCC visibility pop

/* Keeps the message for lua_callgrind_message, and returns the status. */
lua_callgrind_status lcg_api_fail(lua_callgrind_status status, const char *format, ...)
    PRINTF_LIKE(2, 3);

/* The same for a message that is ready. A lack of memory gets its own status. */
lua_callgrind_status lcg_api_fail_with(lua_callgrind_status status, const char *message);

/* Sets the fields by a table of rules. `options` may be NULL. Texts last until the next setter. */
lua_callgrind_status lcg_api_read_options(const lua_callgrind_options *options,
                                          const struct option_rule *rules, void *fields);

#endif
