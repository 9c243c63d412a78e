/* One annotated file, laid out as text. */
#ifndef LCG_REPORT_LISTING_H
#define LCG_REPORT_LISTING_H

#include "report/annotate.h"
#include "source/source.h"

/* A line's own cost, or the calls that it makes to one function. */
struct mark {
    uint32_t function, file, line;
    uint32_t callee; /* NONE for the own cost */
    uint64_t cost, calls;
};

/* Whether both are own costs of one line, as those of two functions or nodes may be. */
static inline bool lcg_add_up_on_line(const struct mark *a, const struct mark *b) {
    return a->callee == NONE && b->callee == NONE && a->file == b->file && a->line == b->line;
}

/* The marks are of one file, by line, and each line's own cost comes before its calls. */
void lcg_put_listing(struct output *out, const struct summary *summary,
                     const struct annotate_options *options, const struct source *source,
                     const struct mark *marks, uint32_t count);

#endif
