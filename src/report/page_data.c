/* Writes a profile as JSON, with its large tables as flat lists of numbers. */
#include "report/page_data.h"

#include <stdlib.h>

#include "base/version.h"
#include "format/notes.h"
#include "model/summary.h"
#include "report/heading.h"
#include "report/page_graph.h"
#include "report/page_source.h"
#include "report/sampling.h"

struct page {
    struct json *json;
    const struct profile *profile;
    struct page_numbers *numbers;
    struct summary summaries[MAX_EVENTS];
    ARRAY(uint32_t) files;
    uint64_t *digests; /* by the number of a file: that of its source in the page, or 0 */
};

static bool number_file(struct page *page, uint32_t file) {
    if (page->numbers->files[file] != NONE) {
        return true;
    }
    page->numbers->files[file] = page->files.count;
    return ARRAY_PUSH(page->files, file);
}

static bool assign_numbers(struct page *page) {
    const struct profile *profile = page->profile;
    const struct summary *summary = &page->summaries[0];
    struct page_numbers *numbers = page->numbers;
    numbers->functions = lcg_array_new(profile->functions.count, sizeof(uint32_t));
    numbers->files = lcg_array_new(profile->strings.all.count, sizeof(uint32_t));
    if (!numbers->functions || !numbers->files) {
        return false;
    }
    memset(numbers->functions, 0xff, profile->functions.count * sizeof(uint32_t));
    memset(numbers->files, 0xff, profile->strings.all.count * sizeof(uint32_t));
    bool ok = true;
    for (uint32_t at = 0; at < summary->count; at++) {
        numbers->functions[summary->order[at]] = at;
        ok &= number_file(page, profile->functions.items[summary->order[at]].file);
    }
    for (uint32_t id = 0; id < profile->functions.count; id++) {
        numbers->functions[id] = numbers->functions[profile->functions.items[id].plain];
    }
    for (uint32_t row = 0; row < profile->lines.count; row++) {
        ok &= number_file(page, lcg_line_at(profile, row).file);
    }
    return ok && (page->digests = lcg_array_new(page->files.count, sizeof *page->digests));
}

static void put_note(void *json, const char *key, const char *value) {
    lcg_json_open(json, NULL, '[');
    lcg_json_text(json, NULL, key);
    lcg_json_text(json, NULL, value);
    lcg_json_close(json, ']');
}

static void put_sampling(struct json *json, const struct profile *profile) {
    lcg_json_open(json, "sampling", '{');
    lcg_json_count(json, "nanoseconds",
                   lcg_has_one_period(profile) ? profile->periods.items[0] : 0);
    lcg_json_count(json, "enough", ENOUGH_SAMPLES);
    lcg_json_states(json, profile->figures + FIGURE_STATES);
    lcg_json_hints(json, profile);
    lcg_json_close(json, '}');
}

static void put_header(const struct page *page) {
    struct json *json = page->json;
    const struct profile *profile = page->profile;
    lcg_json_text(json, "creator", "lua-callgrind " LCG_VERSION);
    lcg_json_text(json, "command", lcg_text(profile, profile->command));
    lcg_json_text(json, "mode", lcg_mode_name(profile->mode));
    lcg_json_text(json, "vm", lcg_profile_note(profile, NOTE_VM));
    lcg_json_count(json, "recordings", MAX(profile->figures[FIGURE_RECORDINGS], 1));
    lcg_json_literal(json, "countsCalls", profile->counts_calls ? "true" : "false");
    if (profile->mode == MODE_SAMPLE) {
        put_sampling(json, profile);
    }
    lcg_json_open(json, "notes", '[');
    lcg_list_notes(profile, put_note, json);
    lcg_json_close(json, ']');
    lcg_json_open(json, "figures", '{');
    for (int figure = 0; figure < FIGURE_COUNT; figure++) {
        if (profile->figures[figure] > 0) {
            lcg_json_count(json, lcg_figure_names[figure], profile->figures[figure]);
        }
    }
    lcg_json_close(json, '}');
    lcg_json_open(json, "events", '[');
    for (uint32_t event = 0; event < profile->event_count; event++) {
        lcg_json_open(json, NULL, '{');
        lcg_json_text(json, "name", lcg_text(profile, profile->events[event].name));
        lcg_json_text(json, "unit", lcg_event_unit(profile, event));
        lcg_json_count(json, "total", profile->totals[event]);
        if (profile->events[event].combination == COMBINE_BY_GREATEST) {
            lcg_json_literal(json, "isPeak", "true");
        }
        lcg_json_close(json, '}');
    }
    lcg_json_close(json, ']');
}

static void put_files(const struct page *page, const struct export *export) {
    struct json *json = page->json;
    struct embedder embedder = lcg_embedder(json, export);
    lcg_json_literal(json, "sourceEmbedded", export->omits_source ? "false" : "true");
    lcg_json_open(json, "files", '[');
    for (uint32_t at = 0; at < page->files.count; at++) {
        const char *path = lcg_text(page->profile, page->files.items[at]);
        lcg_json_open(json, NULL, '{');
        lcg_json_text(json, "name", path);
        page->digests[at] = lcg_embed_source(&embedder, page->files.items[at]);
        lcg_json_close(json, '}');
    }
    lcg_json_close(json, ']');
    lcg_embedder_free(&embedder);
    if (export->count) {
        *export->count = embedder.count;
    }
}

static void put_functions(const struct page *page) {
    struct json *json = page->json;
    const struct profile *profile = page->profile;
    const struct summary *first = &page->summaries[0];
    lcg_json_open(json, "functions", '[');
    for (uint32_t at = 0; at < first->count; at++) {
        uint32_t id = first->order[at];
        const struct function *function = &profile->functions.items[id];
        lcg_json_open(json, NULL, '{');
        lcg_json_text(json, "name", lcg_text(profile, function->name));
        lcg_json_count(json, "file", page->numbers->files[function->file]);
        lcg_json_count(json, "line", function->line);
        uint64_t shown = page->digests[page->numbers->files[function->file]];
        if (shown && function->origin.source && function->origin.source != shown) {
            lcg_json_literal(json, "outdated", "true");
        }
        if (lcg_meaning_of(profile, id)) {
            lcg_json_text(json, "meaning", lcg_meaning_of(profile, id));
        }
        if (lcg_states_of(profile, id)) {
            lcg_json_states(json, lcg_states_of(profile, id));
        }
        lcg_json_count(json, "calls", first->totals[id].calls);
        for (int inclusive = 0; inclusive < 2; inclusive++) {
            lcg_json_open(json, inclusive ? "inclusive" : "self", '[');
            for (uint32_t event = 0; event < profile->event_count; event++) {
                const struct function_total *total = &page->summaries[event].totals[id];
                lcg_json_count(json, NULL, inclusive ? total->inclusive : total->self);
            }
            lcg_json_close(json, ']');
        }
        lcg_json_close(json, '}');
    }
    lcg_json_close(json, ']');
}

static void put_lines(const struct page *page) {
    struct json *json = page->json;
    const struct profile *profile = page->profile;
    const uint32_t *functions = page->numbers->functions;
    lcg_json_open(json, "lines", '[');
    for (uint32_t row = 0; row < profile->lines.count; row++) {
        struct place place = lcg_line_at(profile, row);
        if (functions[place.function] != NONE) {
            lcg_json_counts(json,
                            (uint64_t[]){functions[place.function],
                                         page->numbers->files[place.file], place.line},
                            3);
            lcg_json_counts(json, lcg_table_row(&profile->lines, row), profile->event_count);
        }
    }
    lcg_json_close(json, ']');
}

static void put_stacks(const struct page *page) {
    const struct profile *profile = page->profile;
    if (!profile->has_stacks) {
        lcg_json_text(page->json, "stacks", NULL);
        return;
    }
    lcg_json_open(page->json, "stacks", '[');
    for (uint32_t node = 0; node < profile->stacks.count; node++) {
        uint32_t function = page->numbers->functions[lcg_stack_at(profile, node).function];
        lcg_put_page_number(page->json, lcg_stack_at(profile, node).parent);
        lcg_put_page_number(page->json, function == NONE ? 0 : function);
        lcg_json_counts(page->json, lcg_table_row(&profile->stacks, node), profile->event_count);
    }
    lcg_json_close(page->json, ']');
}

bool lcg_put_page_data(struct json *json, const struct export *export,
                       struct page_numbers *numbers) {
    struct page page = {.json = json, .profile = export->profile, .numbers = numbers};
    bool ok = true;
    for (uint32_t event = 0; ok && event < page.profile->event_count; event++) {
        ok = lcg_summarise(&page.summaries[event], page.profile, event);
    }
    if ((ok = ok && page.profile->event_count > 0 && assign_numbers(&page))) {
        put_header(&page);
        put_files(&page, export);
        put_functions(&page);
        put_lines(&page);
        ok = lcg_put_page_graph(json, page.summaries, numbers->functions);
        put_stacks(&page);
    }
    for (uint32_t event = 0; event < page.profile->event_count; event++) {
        lcg_summary_free(&page.summaries[event]);
    }
    free(page.digests);
    free(page.files.items);
    return ok;
}
