/* A diff as text, Markdown or JSON. */
#ifndef LCG_REPORT_CHANGES_H
#define LCG_REPORT_CHANGES_H

#include "model/diff.h"
#include "report/sheet.h"

/* How a figure fared against a limit on its growth. */
struct verdict {
    const struct function_change *function; /* for its inclusive cost; NULL for the total */
    uint64_t parts, whole;                  /* the limit; `whole` is 100 times a power of ten */
    bool exceeded;
    const char *refusal; /* why the profiles cannot show whether it was kept, or NULL */
};

struct changes {
    const struct diff *diff;
    const char *paths[SIDES];
    uint32_t limit; /* rows in each list; 0 for all */
    ARRAY(struct verdict) verdicts;
};

void lcg_report_changes(struct output *out, struct style style, const struct changes *changes);

/* Only what must not be missed: the warnings, and the limits that were not plainly kept. */
void lcg_report_alarms(struct output *out, struct style style, const struct changes *changes);

#endif
