/* Source text, split into lines as Lua splits them. */
#ifndef LCG_SOURCE_SOURCE_H
#define LCG_SOURCE_SOURCE_H

#include "base/array.h"

/* All zeroes is a source with no lines. */
struct source {
    char *text;
    size_t size;
    uint64_t digest;
    ARRAY(uint32_t) lines; /* where each begins; each ends in a NUL */
};

enum { MAX_SOURCE_SIZE = 32 << 20 };

/* Both return 0 or an errno, and leave no lines on failure. Compiled chunks are refused. */
int lcg_source_from_text(struct source *source, const char *text, size_t length);
int lcg_source_from_file(struct source *source, const char *folder, const char *path);

/*
 * What a profile knows a source by, as docs/internals/file-format.md defines it. It is the same for
 * any kind of line break, with or without a byte order mark, and is never 0 or 1.
 */
uint64_t lcg_source_digest(const char *text, size_t length);

/* The length of the line break at `text`, as Lua reads it, or 0. */
static inline size_t lcg_line_break(const char *text) {
    bool is_break = text[0] == '\n' || text[0] == '\r';
    return is_break + (is_break && text[1] == (text[0] == '\n' ? '\r' : '\n'));
}

/* Line 1 is the first. NULL for a line that is not there. */
const char *lcg_source_line(const struct source *source, uint32_t line);

void lcg_source_free(struct source *source);

#endif
