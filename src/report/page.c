#include "report/page.h"

#include <stdlib.h>

#include "report/page_data.h"

#define DATA_MARK "/* DATA */"

static const unsigned char viewer[] = {
#include "page.inc"
    0};

static void put_comparison(struct json *json, const struct diff *diff,
                           const struct page_numbers *new) {
    const struct summary *old = &diff->summaries[OLD];
    const struct profile *profile = diff->summaries[NEW].profile;
    lcg_json_open(json, "match", '[');
    for (uint32_t at = 0; at < old->count; at++) {
        uint32_t partner = diff->match.functions[OLD][old->order[at]].id;
        lcg_put_page_number(json, partner == NONE ? NONE : new->functions[partner]);
    }
    lcg_json_close(json, ']');
    lcg_json_text(json, "event",
                  lcg_text(profile, profile->events[diff->summaries[NEW].event].name));
    lcg_json_open(json, "lineChanges", '[');
    for (uint32_t at = 0; at < diff->lines.count; at++) {
        const struct line_change *line = &diff->lines.items[at];
        if (line->files[NEW] != NONE) {
            lcg_json_count(json, NULL, new->files[line->files[NEW]]);
            lcg_json_count(json, NULL, line->lines[NEW]);
            lcg_json_count(json, NULL, line->cost[OLD] / diff->scales[OLD]);
            lcg_json_count(json, NULL, line->cost[NEW] / diff->scales[NEW]);
        }
    }
    lcg_json_close(json, ']');
}

/* The page numbers functions in the order of their first event. */
static bool put_old(struct json *json, const struct diff *diff, const struct page_numbers *new) {
    const struct summary *summary = &diff->summaries[OLD];
    struct page_numbers old = {0};
    lcg_json_open(json, "old", '{');
    bool ok = lcg_put_page_data(
        json, &(struct export){.profile = summary->profile, .omits_source = true}, &old);
    lcg_json_close(json, '}');
    struct diff reordered = *diff;
    uint32_t *order = reordered.summaries[OLD].order = lcg_array_new(summary->count, sizeof *order);
    if ((ok = ok && order)) {
        for (uint32_t at = 0; at < summary->count; at++) {
            order[old.functions[summary->order[at]]] = summary->order[at];
        }
        put_comparison(json, &reordered, new);
    }
    free(order);
    free(old.functions);
    free(old.files);
    return ok;
}

void lcg_write_diff_page(struct output *out, const struct export *export, const struct diff *diff) {
    const char *text = (const char *)viewer, *mark = strstr(text, DATA_MARK);
    struct json json = {.out = out};
    struct page_numbers numbers = {0};
    lcg_put_bytes(out, text, mark ? (size_t)(mark - text) : 0);
    lcg_json_open(&json, NULL, '{');
    if (!mark || !lcg_put_page_data(&json, export, &numbers) ||
        (diff && !put_old(&json, diff, &numbers))) {
        lcg_output_fail(out);
    }
    lcg_json_close(&json, '}');
    lcg_put(out, mark ? mark + strlen(DATA_MARK) : "");
    free(numbers.functions);
    free(numbers.files);
}

void lcg_write_page(struct output *out, const struct export *export) {
    lcg_write_diff_page(out, export, NULL);
}
