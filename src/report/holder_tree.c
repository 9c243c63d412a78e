/* Walks the tree of stacks, with the largest of any siblings first. */
#include "report/holder_tree.h"

#include <stdlib.h>

#include "model/heap_paths.h"
#include "model/stacks.h"
#include "report/figures.h"
#include "report/rows.h"

static int compare_sizes(const void *context, uint32_t a, uint32_t b) {
    const struct summary *summary = context;
    int order = COMPARE(summary->totals[b].inclusive, summary->totals[a].inclusive);
    return order ? order : COMPARE(summary->labels.rank[a], summary->labels.rank[b]);
}

static struct stack_links *link_by_size(const struct summary *summary) {
    uint32_t count = summary->profile->functions.count;
    uint32_t *order = lcg_sorted_ids(count, compare_sizes, summary);
    uint32_t *rank = lcg_array_new(count, sizeof *rank);
    for (uint32_t at = 0; order && rank && at < count; at++) {
        rank[order[at]] = at;
    }
    struct stack_links *links = order && rank ? lcg_link_stacks(summary->profile, rank) : NULL;
    free(order);
    free(rank);
    return links;
}

void lcg_put_holder_tree(struct output *out, struct style style, const struct summary *summary,
                         double threshold) {
    enum { DEEPEST_INDENT = 64 };
    const struct profile *profile = summary->profile;
    struct stack_links *links = link_by_size(summary);
    struct sheet sheet = {.style = style};
    int depth = 0;
    if (!links) {
        lcg_output_fail(out);
        return;
    }
    lcg_put_heading(out, style, "What each path holds");
    lcg_sheet_column(&sheet, ALIGN_RIGHT, "Inclusive");
    lcg_sheet_column(&sheet, ALIGN_RIGHT, "%");
    lcg_sheet_column(&sheet, ALIGN_RIGHT, "Self");
    lcg_sheet_column(&sheet, ALIGN_LEFT, "Path");
    for (struct stack_walk walk = {profile, links, NONE, false}; lcg_walk_stacks(&walk);) {
        uint32_t id = lcg_stack_at(profile, walk.node).function;
        const struct function_total *total = &summary->totals[id];
        if (!walk.leaving && lcg_reaches(total->inclusive, summary->total, threshold)) {
            char indent[2 * DEEPEST_INDENT + 1] = "";
            for (int at = 0; at < 2 * MIN(depth, DEEPEST_INDENT); at++) {
                indent[at] = at % 2 ? ' ' : '.';
            }
            lcg_sheet_cell(&sheet, TONE_PLAIN, "%s", lcg_format_count(total->inclusive).text);
            lcg_sheet_cell(&sheet, TONE_FAINT, "%s",
                           lcg_format_share(total->inclusive, summary->total).text);
            lcg_sheet_cell(&sheet, TONE_PLAIN, "%s", lcg_format_count(total->self).text);
            lcg_sheet_cell(&sheet, TONE_STRONG, "%s%s", indent,
                           lcg_last_step(lcg_text(profile, profile->functions.items[id].name)));
        }
        depth += walk.leaving ? -1 : 1;
    }
    lcg_sheet_finish(&sheet, out);
    free(links);
}
