/* A message for the user, passed up to whoever can show it. */
#ifndef LCG_BASE_ERROR_H
#define LCG_BASE_ERROR_H

#include "base/common.h"

struct error {
    char message[1024];
};

/* Always returns false, so that a caller can write `return lcg_fail(...)`. */
bool lcg_fail(struct error *error, const char *format, ...) PRINTF_LIKE(2, 3);

/* Prints one line on stderr, with control characters escaped. */
void lcg_notice(const char *format, ...) PRINTF_LIKE(1, 2);

#endif
