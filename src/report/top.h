/* Where the cost is: by function, caller, line, file, folder, type and label. */
#ifndef LCG_REPORT_TOP_H
#define LCG_REPORT_TOP_H

#include "model/summary.h"
#include "report/sheet.h"

enum grouping { BY_FUNCTION, BY_LINE, BY_FILE, BY_FOLDER, BY_TYPE, BY_LABEL };

struct patterns {
    const char *const *items;
    uint32_t count;
};

struct top_options {
    struct style style;
    uint32_t event;
    enum grouping by;
    bool by_inclusive;    /* else by own cost */
    double threshold;     /* percent of the total; smaller rows are left out */
    uint32_t limit;       /* rows, or 0 for all */
    const char *function; /* show its callers, callees and lines instead */
    struct patterns focus, ignore;
    uint32_t chains;      /* of callers, for each function; they need stacks */
    uint32_t chain_depth; /* callers in a chain */
    bool jit;             /* LuaJIT's causes instead of any table */
    bool brief;           /* the heading and the table alone */
};

enum { DEFAULT_CHAINS = 3, DEFAULT_CHAIN_DEPTH = 5, DEFAULT_SAMPLED_THRESHOLD = 1 };

/* Options whose defaults depend on the profile are open until lcg_top_settle. */
#define OPEN_TOP_OPTIONS                                                                           \
    { .threshold = -1, .limit = NONE, .chains = NONE, .chain_depth = DEFAULT_CHAIN_DEPTH }

/* Returns NULL, or why the profile cannot give what is asked. */
const char *lcg_top_settle(struct top_options *options, const struct profile *profile);

/* False, with nothing written, if `function` matches none. Other failures are left in `out`. */
bool lcg_report_top(struct output *out, const struct profile *profile,
                    const struct top_options *options);

#endif
