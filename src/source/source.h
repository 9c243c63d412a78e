/* Source text, split into lines as Lua splits them. */
#ifndef LCG_SOURCE_SOURCE_H
#define LCG_SOURCE_SOURCE_H

#include "base/array.h"

/* All zeroes is a source with no lines. */
struct source {
    char *text;
    size_t size;
    ARRAY(uint32_t) lines; /* where each begins; each ends in a NUL */
};

enum { MAX_SOURCE_SIZE = 32 << 20 };

/* Both return 0 or an errno, and leave no lines on failure. Compiled chunks are refused. */
int lcg_source_from_text(struct source *source, const char *text, size_t length);
int lcg_source_from_file(struct source *source, const char *folder, const char *path);

/* Line 1 is the first. NULL for a line that is not there. */
const char *lcg_source_line(const struct source *source, uint32_t line);

void lcg_source_free(struct source *source);

#endif
