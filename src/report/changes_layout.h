/* What a report of changes lists, and the two ways to lay it out. */
#ifndef LCG_REPORT_CHANGES_LAYOUT_H
#define LCG_REPORT_CHANGES_LAYOUT_H

#include "report/changes.h"

const char *lcg_diff_unit(const struct diff *diff);

struct identity {
    const char *name, *label, *file;
    uint32_t line;
};

/* A function or a line as it is on one side, which must have it. */
struct identity lcg_identify(const struct diff *diff, const struct function_change *function,
                             enum side side);
struct identity lcg_identify_line(const struct diff *diff, const struct line_change *line,
                                  enum side side);

/* On the new side if it is there. */
struct identity lcg_identify_latest(const struct diff *diff,
                                    const struct function_change *function);

/* "new", "gone", "guess", or `otherwise` for a sure match. */
const char *lcg_match_status(const uint32_t ids[SIDES], bool guessed, const char *otherwise);

bool lcg_is_function_listed(const struct function_change *function);
bool lcg_is_line_listed(const struct line_change *line);

/* Whether a list that has this many rows may have one more. */
bool lcg_has_room(const struct changes *changes, uint32_t rows);

/* The old and new cost that a verdict is about, and its limit as a percentage. */
const uint64_t *lcg_judged_costs(const struct diff *diff, const struct verdict *verdict);
struct figure_text lcg_format_limit(const struct verdict *verdict);

void lcg_changes_as_tables(struct output *out, struct style style, const struct changes *changes);
void lcg_changes_as_json(struct output *out, const struct changes *changes);

#endif
