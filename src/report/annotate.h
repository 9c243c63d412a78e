/* Source text with the cost of each line, and the calls made there. */
#ifndef LCG_REPORT_ANNOTATE_H
#define LCG_REPORT_ANNOTATE_H

#include "report/top.h"

struct annotate_options {
    bool colour;
    uint32_t event;
    struct patterns sources; /* the files to show; with none, all that have a cost */
    struct patterns roots;   /* folders to search before the recorded one and the working one */
    uint32_t context;        /* lines around each line that is shown, or NONE for whole files */
    double threshold;        /* percent of the total; smaller lines are only context */
};

/* Returns one of `sources` that the profile lacks, with nothing written; otherwise NULL. */
const char *lcg_annotate(struct output *out, const struct profile *profile,
                         const struct annotate_options *options);

#endif
