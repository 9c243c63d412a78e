/* A heap profile has no source to annotate, so its paths are shown as a tree instead. */
#ifndef LCG_REPORT_HOLDER_TREE_H
#define LCG_REPORT_HOLDER_TREE_H

#include "model/summary.h"
#include "report/sheet.h"

/* Leaves out paths that hold less than `threshold` percent of the total. */
void lcg_put_holder_tree(struct output *out, struct style style, const struct summary *summary,
                         double threshold);

#endif
