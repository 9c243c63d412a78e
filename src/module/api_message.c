/* The message behind the latest status that the C API gave on this thread. */
#include <stdarg.h>

#include "base/error.h"
#include "base/text.h"
#include "module/api.h"

static _Thread_local struct error latest;

lua_callgrind_status lcg_api_fail(lua_callgrind_status status, const char *format, ...) {
    struct error error; /* an argument may be the latest message */
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(error.message, sizeof error.message, format, arguments);
    va_end(arguments);
    latest = error;
    return status;
}

const char *lua_callgrind_message(void) {
    return latest.message;
}

lua_callgrind_status lcg_api_fail_with(lua_callgrind_status status, const char *message) {
    return lcg_api_fail(lcg_equal(message, OUT_OF_MEMORY) ? LUA_CALLGRIND_NO_MEMORY : status, "%s",
                        message);
}
