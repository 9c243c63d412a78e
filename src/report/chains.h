/* The chains of callers that lead to a function, read from whole stacks. */
#ifndef LCG_REPORT_CHAINS_H
#define LCG_REPORT_CHAINS_H

#include "report/rows.h"

struct chain {
    uint32_t owner;
    uint32_t first, length; /* in `callers`; no caller means that the owner was outermost */
    uint64_t cost;
};

struct chain_request {
    struct row_list owners;
    uint32_t count, depth; /* chains for each owner, and callers in each chain, at most */
    bool by_inclusive;     /* else the chains divide the owner's own cost */
};

struct chains {
    ARRAY(struct chain) all; /* by owner, then by falling cost */
    ARRAY(uint32_t) callers; /* plain functions; each chain has the nearest first */
    uint32_t *starts;        /* by function id: its first chain */
};

/* False when memory runs out. Free the chains either way. */
bool lcg_chains_make(struct chains *chains, const struct summary *summary,
                     struct chain_request request);
void lcg_chains_free(struct chains *chains);

/* The owner's chain of this rank, from 0. NULL after the last. */
const struct chain *lcg_chain_of(const struct chains *chains, uint32_t owner, uint32_t rank);

#endif
