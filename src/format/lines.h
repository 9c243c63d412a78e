/* Splits a stream of bytes into lines, however they end. */
#ifndef LCG_FORMAT_LINES_H
#define LCG_FORMAT_LINES_H

#include "base/error.h"

enum { MAX_LINE_LENGTH = 16 << 20 };

/* Returns how many bytes it gave: 0 at the end, and -1 after filling in the error. */
typedef ptrdiff_t byte_source(void *context, char *buffer, size_t size, struct error *error);

/* Set the first two fields and zero the rest. */
struct lines {
    byte_source *read;
    void *context;
    uint64_t number;   /* of the last line given */
    bool unterminated; /* that line was the last, and had no newline */
    bool failed;
    struct error error;

    char *buffer, *pushed_back;
    size_t start, end, capacity;
    bool at_end, after_return;
};

/* The next line that is not blank, without spaces at either end. NULL at the end or on failure. */
char *lcg_next_line(struct lines *lines);

/* Marks the current line as bad. Always returns false. */
#define lcg_reject_line(lines, ...) ((lines)->failed = true, lcg_fail(&(lines)->error, __VA_ARGS__))

void lcg_lines_free(struct lines *lines);

#endif
