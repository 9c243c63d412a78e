/* The one check of whether two profiles measure the same thing, for `merge` and for `diff`. */
#ifndef LCG_MODEL_COMPATIBILITY_H
#define LCG_MODEL_COMPATIBILITY_H

#include "model/census.h"
#include "model/profile.h"

enum agreement { AGREE, ONE_IS_SILENT, DIFFER };

struct compatibility {
    /* Costs cannot be added up unless these three are clear. */
    const char *lone_events[SIDES]; /* an event that only that side has, or NULL */
    bool recursion_differs;         /* only one side counts a recursive call once, as we do */

    /* Where these do not agree, a sum or a difference needs a warning. */
    enum agreement vm, mode, clock, period;
    bool versions_differ; /* only one side knows the source of its functions */
};

struct compatibility lcg_check_compatibility(const struct profile *old, const struct profile *new);

#endif
