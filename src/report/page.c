#include "report/page.h"

#include <stdlib.h>

#include "report/changes_warnings.h"
#include "report/page_data.h"

#define DATA_MARK "/* DATA */"

static const unsigned char viewer[] = {
#include "page.inc"
    0};

/* For each old function, in the page's order, its partner's number. */
static bool put_match(struct json *json, const struct diff *diff, const struct page_numbers *old,
                      const struct page_numbers *new) {
    const struct summary *summary = &diff->summaries[OLD];
    uint32_t *partners = lcg_array_new(summary->count, sizeof *partners);
    if (!partners) {
        return false;
    }
    for (uint32_t at = 0; at < summary->count; at++) {
        uint32_t id = summary->order[at], partner = diff->match.functions[OLD][id].id;
        partners[old->functions[id]] = partner == NONE ? NONE : new->functions[partner];
    }
    lcg_json_open(json, "match", '[');
    for (uint32_t at = 0; at < summary->count; at++) {
        lcg_put_page_number(json, partners[at]);
    }
    lcg_json_close(json, ']');
    free(partners);
    return true;
}

static void put_line_changes(struct json *json, const struct diff *diff,
                             const struct page_numbers *new) {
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

static bool put_old(struct json *json, const struct diff *diff, const struct page_numbers *new) {
    const struct summary *summary = &diff->summaries[OLD];
    struct page_numbers old = {0};
    lcg_json_open(json, "old", '{');
    bool ok = lcg_put_page_data(
        json, &(struct export){.profile = summary->profile, .omits_source = true}, &old);
    lcg_json_close(json, '}');
    ok = ok && put_match(json, diff, &old, new);
    put_line_changes(json, diff, new);
    lcg_json_warnings(json, diff, "this page compares their totals");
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
    lcg_json_text(&json, "event",
                  lcg_text(export->profile, export->profile->events[export->event].name));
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
