/* Turns UTF-16 into UTF-8, with the system's own converter. */
#ifndef LCG_CLI_UTF16_H
#define LCG_CLI_UTF16_H

#include "base/common.h"

/*
 * Converts the whole characters among the first `*length` bytes, and sets `*length` to their size.
 * `size` must be at least 1.5 times that. Returns the length of the UTF-8, or -1 for bad input.
 */
ptrdiff_t cli_from_utf16(char *utf8, size_t size, char *utf16, size_t *length, bool is_big_endian);

#endif
