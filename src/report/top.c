/* Gathers what a top list shows, for top_tables.c or top_json.c to lay out. */
#include "report/top.h"

#include <stdlib.h>

#include "model/heap_paths.h"
#include "report/causes.h"
#include "report/heading.h"
#include "report/sampling.h"
#include "report/selection.h"
#include "report/top_layout.h"

enum { TABLE_ROWS = 20, DETAILED_FUNCTIONS = 3 };

const char *lcg_top_settle(struct top_options *options, const struct profile *profile) {
    bool sampled = profile->mode == MODE_SAMPLE;
    if (options->limit == NONE && options->threshold < 0 &&
        options->style.notation != NOTATION_JSON) {
        options->limit = sampled ? 0 : TABLE_ROWS;
        options->threshold = sampled ? DEFAULT_SAMPLED_THRESHOLD : 0;
    }
    options->limit = options->limit == NONE ? 0 : options->limit;
    options->threshold = MAX(options->threshold, 0);
    if (options->chains == NONE) {
        bool wants_chains = sampled || profile->mode == MODE_MEMORY;
        options->chains = wants_chains && profile->has_stacks ? DEFAULT_CHAINS : 0;
    }
    if (lcg_is_heap(profile)) {
        options->chains = 0; /* A path is its own chain. */
        return options->jit || (options->by != BY_FUNCTION && options->by != BY_TYPE)
                   ? "a heap profile has paths and types, and no code. To see which lines "
                     "allocate, "
                     "record with start{ mode = \"memory\" } or run --mode=memory"
                   : NULL;
    }
    if (options->by == BY_TYPE) {
        return "only a heap profile has types. Take one with callgrind.heap()";
    }
    if (options->jit && lcg_profile_note(profile, NOTE_PART)) {
        return "LuaJIT's causes are known only for a whole recording, and this is a part of one";
    }
    if (options->jit && !lcg_profile_note(profile, NOTE_JIT)) {
        return "only a profile that was sampled on LuaJIT has its compiler's aborts. "
               "Record one with start{ mode = \"sample\" } or run --mode=sample --lua=luajit";
    }
    return options->chains == 0 || profile->has_stacks
               ? NULL
               : "chains need whole call stacks, and this profile has only calls. "
                 "Record it with start{ stacks = true } or run --stacks";
}

uint32_t lcg_top_cut(const struct top *top, struct row_list list) {
    uint32_t limit = top->options->limit, count = 0;
    while (count < list.count && (limit == 0 || count < limit) &&
           lcg_reaches(list.items[count].cost, top->summary.total, top->options->threshold)) {
        count++;
    }
    return count;
}

/* A table need not list /usr, /usr/share and /usr/share/lua for one library. */
static void drop_leading_folders(struct rows *rows) {
    uint32_t kept = 0;
    for (uint32_t at = 0; at < rows->all.count; at++) {
        if (!rows->all.items[at].only_leads_on) {
            rows->all.items[kept++] = rows->all.items[at];
        }
    }
    rows->all.count = kept;
}

static bool gather_rows(struct top *top, const bool *selected) {
    static const enum row_kind kinds[] = {
        [BY_FUNCTION] = ROWS_FUNCTIONS, [BY_LINE] = ROWS_LINES, [BY_FILE] = ROWS_FILES,
        [BY_FOLDER] = ROWS_FOLDERS,     [BY_TYPE] = ROWS_TYPES, [BY_LABEL] = ROWS_LABELS};
    const struct top_options *options = top->options;
    struct row_request request = {.kind = options->function ? ROWS_FUNCTIONS : kinds[options->by],
                                  .selected = selected,
                                  .by_inclusive = options->by_inclusive};
    if (!lcg_rows_make(&top->rows, &top->summary, request)) {
        return false;
    }
    if (options->style.notation != NOTATION_JSON) {
        drop_leading_folders(&top->rows);
    }
    for (uint32_t id = 0; id < top->summary.profile->functions.count; id++) {
        top->selected_cost += selected[id] ? top->summary.totals[id].self : 0;
    }
    /* A function that was asked for by name is shown however little it costs. */
    top->shown =
        options->function ? top->rows.all.count : lcg_top_cut(top, lcg_rows_of(&top->rows, 0));
    if (request.kind == ROWS_FUNCTIONS && !options->brief) {
        bool all = options->function || options->style.notation == NOTATION_JSON;
        top->detailed = all ? top->shown
                        : options->chains > 0 || lcg_is_heap(top->summary.profile)
                            ? 0
                            : MIN(top->shown, DETAILED_FUNCTIONS);
    }
    return true;
}

/* The table that answers the next question, for a report that was asked for nothing special. */
static bool gather_second(struct top *top, const bool *selected) {
    const struct top_options *options = top->options;
    enum mode mode = top->summary.profile->mode;
    bool is_wanted = (mode == MODE_MEMORY || mode == MODE_HEAP) && options->by == BY_FUNCTION &&
                     !options->function && !options->brief &&
                     options->style.notation != NOTATION_JSON;
    struct row_request request = {mode == MODE_HEAP ? ROWS_TYPES : ROWS_LINES,
                                  .selected = selected};
    return !is_wanted || lcg_rows_make(&top->second, &top->summary, request);
}

static bool gather_details(struct top *top) {
    bool *wanted = lcg_array_new(top->summary.profile->functions.count, sizeof *wanted);
    if (!wanted) {
        return false;
    }
    for (uint32_t at = 0; at < top->detailed; at++) {
        wanted[top->rows.all.items[at].function] = true;
    }
    struct row_request request = {.kind = ROWS_CALLERS, .selected = wanted, .by_owner = true};
    bool made = lcg_rows_make(&top->callers, &top->summary, request);
    request.kind = ROWS_CALLEES;
    made = made && lcg_rows_make(&top->callees, &top->summary, request);
    request.kind = ROWS_LINES;
    made = made && (!top->options->function || lcg_rows_make(&top->lines, &top->summary, request));
    free(wanted);
    return made;
}

static bool gather_chains(struct top *top) {
    const struct top_options *options = top->options;
    if (options->chains == 0 || (options->by != BY_FUNCTION && !options->function)) {
        return true;
    }
    struct chain_request request = {{top->rows.all.items, top->shown},
                                    options->chains,
                                    options->chain_depth,
                                    options->by_inclusive};
    return lcg_chains_make(&top->chains, &top->summary, request) &&
           lcg_labels_make(&top->alone, top->summary.profile, LABEL_ALONE);
}

bool lcg_top_gather(struct top *top, const struct profile *profile,
                    const struct top_options *options) {
    *top = (struct top){.options = options};
    bool *selected = lcg_summarise(&top->summary, profile, options->event)
                         ? lcg_select_functions(&top->summary, options)
                         : NULL;
    bool gathered = selected && gather_rows(top, selected) && gather_second(top, selected) &&
                    (top->detailed == 0 || gather_details(top)) && gather_chains(top);
    free(selected);
    return gathered;
}

void lcg_top_free(struct top *top) {
    lcg_rows_free(&top->rows);
    lcg_rows_free(&top->callers);
    lcg_rows_free(&top->callees);
    lcg_rows_free(&top->lines);
    lcg_rows_free(&top->second);
    lcg_chains_free(&top->chains);
    lcg_labels_free(&top->alone);
    lcg_summary_free(&top->summary);
}

/* A flush is exempt from the threshold. */
static uint32_t cut_causes(struct causes *causes, const struct top_options *options) {
    uint32_t shown = 0;
    for (uint32_t at = 0; at < causes->rows.count; at++) {
        struct cause_row row = causes->rows.items[at];
        if ((options->limit == 0 || shown < options->limit) &&
            (lcg_is_flush(row.reason) ||
             lcg_reaches(row.samples, lcg_all_samples(causes->profile), options->threshold))) {
            causes->rows.items[shown++] = row;
        }
    }
    return shown;
}

static void report_causes(struct output *out, const struct profile *profile,
                          const struct top_options *options) {
    struct summary summary;
    struct causes causes;
    struct json json = {.out = out};
    bool ok = lcg_summarise(&summary, profile, options->event);
    if (!(lcg_causes_make(&causes, profile) && ok)) {
        lcg_output_fail(out);
    } else if (options->style.notation == NOTATION_JSON) {
        uint32_t shown = cut_causes(&causes, options);
        lcg_json_open(&json, NULL, '{');
        lcg_json_profile_heading(&json, &summary);
        lcg_json_count(&json, "omitted", causes.rows.count - shown);
        lcg_json_causes(&json, &causes, shown);
        lcg_json_close(&json, '}');
        lcg_put_char(out, '\n');
    } else {
        lcg_put_profile_heading(out, options->style, &summary);
        lcg_put_causes(out, options->style, &causes, cut_causes(&causes, options));
    }
    lcg_causes_free(&causes);
    lcg_summary_free(&summary);
}

bool lcg_report_top(struct output *out, const struct profile *profile,
                    const struct top_options *options) {
    if (options->jit) {
        report_causes(out, profile, options);
        return true;
    }
    struct top top;
    bool found = true;
    if (!lcg_top_gather(&top, profile, options)) {
        lcg_output_fail(out);
    } else if (options->function && top.shown == 0) {
        found = false;
    } else if (options->style.notation == NOTATION_JSON) {
        lcg_top_as_json(out, &top);
    } else {
        lcg_top_as_tables(out, &top);
    }
    lcg_top_free(&top);
    return found;
}
