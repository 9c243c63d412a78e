/* Fills the page's template with the viewer and the data, for a profile or a diff. */
#include "report/page.h"

#include <stdlib.h>
#include <string.h>

#include "os/file.h"
#include "report/changes_warnings.h"
#include "report/page_data.h"
#include "report/page_graph.h"
#include "report/page_timeline.h"
#include "report/privacy.h"

#define DATA_MARK "/* DATA */"
#define COUNT_START "<!-- source files embedded, withheld and changed:"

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
        uint32_t function = diff->functions.items[line->function].ids[NEW];
        bool is_gone = line->files[NEW] == NONE;
        if (function == NONE) {
            continue;
        }
        uint32_t own_file = diff->summaries[NEW].profile->functions.items[function].file;
        lcg_json_count(json, NULL, new->functions[function]);
        lcg_put_page_number(json, new->files[is_gone ? own_file : line->files[NEW]]);
        lcg_json_count(json, NULL, is_gone ? line->follows : line->lines[NEW]);
        lcg_json_count(json, NULL, is_gone ? line->lines[OLD] : 0);
        for (enum side side = OLD; side < SIDES; side++) {
            lcg_json_count(json, NULL, line->cost[side] / diff->scales[side]);
            lcg_json_count(json, NULL, line->called[side] / diff->scales[side]);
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
    lcg_json_literal(json, "perRecording", diff->per_recording ? "true" : "false");
    lcg_json_warnings(json, diff);
    free(old.functions);
    free(old.files);
    return ok;
}

static void put_page(struct output *out, const struct export *export, const struct diff *diff) {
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
    if (!diff) {
        lcg_put_page_timeline(&json, export->profile);
    }
    lcg_json_close(&json, '}');
    lcg_put(out, mark ? mark + strlen(DATA_MARK) : "");
    free(numbers.functions);
    free(numbers.files);
}

static void put_private_page(struct output *out, struct export export, const struct diff *diff) {
    const struct profile *profiles[] = {export.profile, diff ? diff->summaries[OLD].profile : NULL};
    struct profile copies[SIDES];
    int count = diff ? SIDES : 1;
    struct diff private = diff ? *diff : (struct diff){0};
    export.profile = private.summaries[NEW].profile = &copies[0];
    private.summaries[OLD].profile = &copies[1];
    if (lcg_private_copies(copies, profiles, count)) {
        put_page(out, &export, diff ? &private : NULL);
    } else {
        lcg_output_fail(out);
    }
    lcg_private_copies_free(copies, count);
}

void lcg_write_diff_page(struct output *out, const struct export *export, const struct diff *diff) {
    struct source_count count = {0};
    struct export counted = *export;
    counted.count = &count;
    if (export->omits_source) {
        put_private_page(out, counted, diff);
    } else {
        put_page(out, &counted, diff);
    }
    lcg_printf(out, COUNT_START " %u %u %u -->\n", count.embedded, count.withheld, count.changed);
    if (export->count) {
        *export->count = count;
    }
}

bool lcg_read_source_count(const char *path, struct source_count *count) {
    char tail[100] = "", *at = NULL;
    FILE *file;
    if (lcg_open_to_read(path, &file) != 0) {
        return false;
    }
    if (fseek(file, 1 - (long)sizeof tail, SEEK_END) == 0 &&
        fread(tail, sizeof tail - 1, 1, file) == 1 && (at = strstr(tail, COUNT_START))) {
        count->embedded = (uint32_t)strtoul(at + strlen(COUNT_START), &at, 10);
        count->withheld = (uint32_t)strtoul(at, &at, 10);
        count->changed = (uint32_t)strtoul(at, &at, 10);
    }
    fclose(file);
    return at != NULL;
}

void lcg_write_page(struct output *out, const struct export *export) {
    lcg_write_diff_page(out, export, NULL);
}
