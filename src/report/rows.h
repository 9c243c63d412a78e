/* The figures of a report, added up and sorted but not yet laid out. */
#ifndef LCG_REPORT_ROWS_H
#define LCG_REPORT_ROWS_H

#include "model/summary.h"

enum row_kind {
    ROWS_FUNCTIONS,
    ROWS_LINES,
    ROWS_FILES,
    ROWS_FOLDERS,
    ROWS_TYPES,
    ROWS_LABELS,
    ROWS_CALLERS,
    ROWS_CALLEES
};

struct row {
    uint32_t owner;    /* in a list for each function, that function; else 0 */
    uint32_t function; /* NONE for a file, a folder, a type or a label */
    const char *file;
    uint32_t line;
    uint64_t cost; /* what the rows are sorted by */
    uint64_t calls;
    bool only_leads_on; /* a folder whose whole cost lies in one subfolder */
};

/* A row for the function, with no cost yet. */
struct row lcg_function_row(const struct profile *profile, uint32_t id);

struct row_request {
    enum row_kind kind;
    const bool *selected; /* by function id */
    bool by_inclusive;    /* for functions */
    bool by_owner;        /* a list of lines, callers or callees for each selected function */
};

struct rows {
    ARRAY(struct row) all; /* by owner, then by falling cost */
    struct strings paths;
};

/* False when memory runs out. Free the rows either way. */
bool lcg_rows_make(struct rows *rows, const struct summary *summary, struct row_request request);
void lcg_rows_free(struct rows *rows);

struct row_list {
    const struct row *items;
    uint32_t count;
};

struct row_list lcg_rows_of(const struct rows *rows, uint32_t owner);

/* Whether a cost is at least this percentage of the total. */
static inline bool lcg_reaches(uint64_t cost, uint64_t total, double threshold) {
    return (double)cost * 100 >= threshold * (double)total;
}

#endif
