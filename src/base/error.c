/* Formats error messages, and prints notices on stderr. */
#include "base/error.h"

#include <stdarg.h>
#include <stdio.h>

#include "base/text.h"

bool lcg_fail(struct error *error, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(error->message, sizeof error->message, format, arguments);
    va_end(arguments);
    return false;
}

void lcg_notice(const char *format, ...) {
    char message[2048];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);

    struct output out = {.file = stderr};
    lcg_put(&out, "lua-callgrind: ");
    lcg_put_escaped(&out, message);
    lcg_put_char(&out, '\n');
    lcg_output_close(&out);
}
