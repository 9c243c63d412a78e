/* Buffered output to a file or to memory. It remembers a failure, so writers need not check. */
#ifndef LCG_BASE_OUTPUT_H
#define LCG_BASE_OUTPUT_H

#include <stdarg.h>
#include <stdio.h>

#include "base/common.h"

/* All zeroes collects in memory. */
struct output {
    FILE *file;
    char *data;
    size_t length, capacity;
    int error; /* the errno of the first failure */
};

void lcg_put_bytes(struct output *out, const void *bytes, size_t length);
void lcg_put(struct output *out, const char *text);
void lcg_put_char(struct output *out, int byte);
void lcg_put_number(struct output *out, uint64_t number);

/* A finite number, as C and JSON spell it whatever the host's locale. It reads back the same. */
void lcg_put_real(struct output *out, double number);

/* Not for floating point, which would follow the host's locale. */
void lcg_printf(struct output *out, const char *format, ...) PRINTF_LIKE(2, 3);
void lcg_vprintf(struct output *out, const char *format, va_list arguments) PRINTF_LIKE(2, 0);

/* Records that a writer ran out of memory. */
void lcg_output_fail(struct output *out);

/* What has collected in memory: "" after a failure. */
const char *lcg_output_text(const struct output *out);

/* Hands over what has collected in memory and starts afresh. NULL after a failure. */
char *lcg_output_take(struct output *out);

/* Empties the memory but keeps it, and keeps any failure. */
void lcg_output_rewind(struct output *out);

/* Flushes, frees the buffer and returns `error`. The file stays open. */
int lcg_output_close(struct output *out);

/* Closes a buffer that was used in writing to `out`, and passes a failure on. */
void lcg_output_close_scratch(struct output *scratch, struct output *out);

#endif
