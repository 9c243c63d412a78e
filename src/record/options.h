/* What a recording is asked to be. */
#ifndef LCG_RECORD_OPTIONS_H
#define LCG_RECORD_OPTIONS_H

#include "format/format.h"

struct options {
    const char *file;            /* NULL for none */
    const struct format *format; /* never NULL once the options are read */
    bool overwrite, accumulate, stacks, omits_source;
    uint32_t depth; /* of the stacks */

    bool portable;
    unsigned counters; /* a bit for each one beside the instructions */
    uint64_t deadline; /* by lcg_clock, or 0; only the portable way heeds it */
    bool alone;        /* leave out the frames that are open at the start */

    bool sample, lines;
    uint32_t interval_microseconds;
    int capture;        /* the stack index of the table of options if it has formatters, or 0 */
    bool watches_names; /* see sampling.h */
};

#endif
