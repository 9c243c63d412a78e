/* What top.c gathers, and the two ways to lay it out. */
#ifndef LCG_REPORT_TOP_LAYOUT_H
#define LCG_REPORT_TOP_LAYOUT_H

#include "report/chains.h"
#include "report/top.h"

struct top {
    const struct top_options *options;
    struct summary summary;
    uint64_t selected_cost; /* own cost of the functions that the patterns leave */
    struct rows rows;
    uint32_t shown;    /* how many of `rows` pass the limit and the threshold */
    uint32_t detailed; /* how many of them have callers and callees */
    struct rows callers, callees, lines;
    struct rows second; /* the lines of a memory profile, or the types of a heap profile */
    struct chains chains;
    struct labels alone; /* if there are chains, which have no room for a place beside a name */
};

/* False when memory runs out. Free it either way. */
bool lcg_top_gather(struct top *top, const struct profile *profile,
                    const struct top_options *options);
void lcg_top_free(struct top *top);

/* How many rows at the head of a list pass the limit and the threshold. */
uint32_t lcg_top_cut(const struct top *top, struct row_list list);

void lcg_top_as_tables(struct output *out, const struct top *top);
void lcg_top_as_json(struct output *out, const struct top *top);

#endif
