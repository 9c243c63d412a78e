/* Lays out a top list as tables, in text or Markdown. */
#include "report/heading.h"
#include "report/places.h"
#include "report/sampling.h"
#include "report/top_layout.h"
#include "report/wording.h"

/* How many callers and callees a function shows when it was not asked for by name. */
enum { FEW_NEIGHBOURS = 5 };

struct page {
    struct output *out;
    const struct top *top;
    const struct summary *summary;
    const struct wording *words;
    struct style style;
    enum unit unit;
    uint64_t recordings;
    bool has_time;     /* the costs are samples of one interval */
    bool has_few_mark; /* in any table so far */
    struct sheet sheet;
    struct output name, place;
};

static void begin_table(struct page *page) {
    page->sheet = (struct sheet){.style = page->style};
}

static void column(struct page *page, enum alignment alignment, const char *title) {
    lcg_sheet_column(&page->sheet, alignment, title);
}

static void cell(struct page *page, enum tone tone, const char *text) {
    lcg_sheet_cell(&page->sheet, tone, "%s", text);
}

static void cost_columns(struct page *page, const char *title, bool per_recording) {
    column(page, ALIGN_RIGHT, title);
    column(page, ALIGN_RIGHT, "%");
    if (page->has_time) {
        column(page, ALIGN_RIGHT, "ms");
    }
    if (per_recording && page->recordings > 1) {
        column(page, ALIGN_RIGHT, "Per recording");
    }
}

static void cost_cells(struct page *page, uint64_t cost, bool per_recording) {
    cell(page, TONE_PLAIN, lcg_format_cost(page->unit, cost).text);
    bool is_unsure = page->summary->profile->mode == MODE_SAMPLE && lcg_are_too_few(cost);
    page->has_few_mark |= is_unsure;
    lcg_sheet_cell(&page->sheet, TONE_FAINT, "%s%s", is_unsure ? FEW_MARK : "",
                   lcg_format_share(cost, page->summary->total).text);
    if (page->has_time) {
        cell(page, TONE_FAINT, lcg_format_milliseconds(page->summary->profile, cost).text);
    }
    if (per_recording && page->recordings > 1) {
        cell(page, TONE_PLAIN, lcg_format_average(page->unit, cost, page->recordings).text);
    }
}

static void function_columns(struct page *page) {
    if (page->summary->profile->counts_calls) {
        column(page, ALIGN_RIGHT, "Calls");
        column(page, ALIGN_RIGHT, "Per call");
    }
    column(page, ALIGN_LEFT, page->words->row);
    if (page->words->has_places) {
        column(page, ALIGN_LEFT, "Where");
    }
}

/* The cost per call is left out if `inclusive` is NULL. */
static void function_cells(struct page *page, const struct row *row, const uint64_t *inclusive) {
    if (page->summary->profile->counts_calls) {
        cell(page, TONE_PLAIN, lcg_format_count(row->calls).text);
        cell(page, TONE_PLAIN,
             inclusive && row->calls ? lcg_format_average(page->unit, *inclusive, row->calls).text
                                     : "-");
    }
    lcg_sheet_cell(&page->sheet, TONE_STRONG, "%s%s",
                   lcg_spell_function(&page->name, page->summary, row->function),
                   inclusive ? "" : " (recursive)");
    if (page->words->has_places) {
        cell(page, TONE_FAINT,
             lcg_spell_definition(&page->place, page->summary->profile, row->function));
    }
}

static void end_table(struct page *page, uint32_t omitted) {
    lcg_sheet_finish(&page->sheet, page->out);
    if (omitted > 0) {
        lcg_put_remark(page->out, page->style, TONE_FAINT, "%s more not shown",
                       lcg_format_count(omitted).text);
    }
}

/* The parts of a function's own samples that get a column. */
static const struct {
    enum vm_state state;
    const char *title;
} state_columns[] = {
    {STATE_COMPILED, "Compiled"}, {STATE_INTERPRETER, "Interpreted"}, {STATE_WAITING, "Waiting"}};

static bool shows_state(const struct page *page, enum vm_state state) {
    const struct profile *profile = page->summary->profile;
    return profile->states.count > 0 && page->summary->event == 0 &&
           (state == STATE_WAITING ? profile->figures[FIGURE_STATES + STATE_WAITING] > 0
                                   : lcg_profile_note(profile, NOTE_JIT) != NULL);
}

static void state_cells(struct page *page, uint32_t id) {
    const uint64_t *samples = lcg_states_of(page->summary->profile, id);
    for (size_t at = 0; at < COUNT_OF(state_columns); at++) {
        uint64_t part = samples ? samples[state_columns[at].state] : 0;
        if (shows_state(page, state_columns[at].state)) {
            cell(page, TONE_PLAIN,
                 lcg_format_share(part, part ? page->summary->totals[id].self : 0).text);
        }
    }
}

static void put_legend(struct page *page) {
    const struct top *top = page->top;
    const struct profile *profile = page->summary->profile;
    bool has_begun = page->has_few_mark;
    bool explains =
        profile->mode == MODE_SAMPLE || profile->mode == MODE_MEMORY || lcg_is_heap(profile);
    if (page->has_few_mark) {
        lcg_put_char(page->out, '\n');
        lcg_put_remark(page->out, page->style, TONE_FAINT,
                       FEW_MARK " marks under %d samples, too few to trust. Record for longer.",
                       ENOUGH_SAMPLES);
    }
    for (uint32_t at = 0; !top->options->brief && explains && at < top->shown; at++) {
        uint32_t id = top->rows.all.items[at].function;
        if (id != NONE && lcg_meaning_of(profile, id)) {
            lcg_put(page->out, has_begun ? "" : "\n");
            has_begun = true;
            lcg_put_remark(page->out, page->style, TONE_FAINT, "%s: %s",
                           lcg_text(profile, profile->functions.items[id].name),
                           lcg_meaning_of(profile, id));
        }
    }
}

static void put_functions(struct page *page, struct row_list list, uint32_t shown) {
    bool by_inclusive = page->top->options->by_inclusive;
    begin_table(page);
    cost_columns(page, "Self", !by_inclusive);
    cost_columns(page, "Inclusive", by_inclusive);
    for (size_t at = 0; at < COUNT_OF(state_columns); at++) {
        if (shows_state(page, state_columns[at].state)) {
            column(page, ALIGN_RIGHT, state_columns[at].title);
        }
    }
    function_columns(page);
    for (uint32_t at = 0; at < shown; at++) {
        const struct function_total *total = &page->summary->totals[list.items[at].function];
        cost_cells(page, total->self, !by_inclusive);
        cost_cells(page, total->inclusive, by_inclusive);
        state_cells(page, list.items[at].function);
        function_cells(page, &list.items[at], &total->inclusive);
    }
    end_table(page, list.count - shown);
}

static void put_own_costs(struct page *page, enum grouping by, struct row_list list,
                          uint32_t shown) {
    static const char *const titles[] = {[BY_LINE] = "Line",
                                         [BY_FILE] = "File",
                                         [BY_FOLDER] = "Folder",
                                         [BY_TYPE] = "Type",
                                         [BY_LABEL] = "Label"};
    begin_table(page);
    cost_columns(page, "Self", true);
    column(page, ALIGN_LEFT, titles[by]);
    if (by == BY_LINE) {
        column(page, ALIGN_LEFT, "Function");
    }
    for (uint32_t at = 0; at < shown; at++) {
        const struct row *row = &list.items[at];
        cost_cells(page, row->cost, true);
        cell(page, TONE_STRONG,
             by == BY_LABEL ? row->file : lcg_spell_place(&page->place, row->file, row->line));
        if (by == BY_LINE) {
            cell(page, TONE_PLAIN, lcg_spell_function(&page->name, page->summary, row->function));
        }
    }
    end_table(page, list.count - shown);
}

static const char *spell_chain(struct page *page, const struct chain *chain) {
    lcg_output_rewind(&page->place);
    for (uint32_t at = 0; at < chain->length; at++) {
        uint32_t caller = page->top->chains.callers.items[chain->first + at];
        lcg_printf(&page->place, "%s%s", at > 0 ? " < " : "", page->top->alone.text[caller]);
    }
    return chain->length > 0 ? lcg_output_text(&page->place) : "(no caller)";
}

static void put_chains(struct page *page) {
    const struct top *top = page->top;
    const struct chain *chain;
    lcg_put_heading(page->out, page->style, "Commonest chains of callers");
    begin_table(page);
    cost_columns(page, top->options->by_inclusive ? "Inclusive" : "Self", false);
    column(page, ALIGN_LEFT, "Function");
    column(page, ALIGN_LEFT, "Callers, nearest first");
    for (uint32_t at = 0; at < top->shown; at++) {
        uint32_t id = top->rows.all.items[at].function;
        for (uint32_t rank = 0; (chain = lcg_chain_of(&top->chains, id, rank)); rank++) {
            cost_cells(page, chain->cost, false);
            cell(page, rank == 0 ? TONE_STRONG : TONE_FAINT, page->top->alone.text[id]);
            cell(page, TONE_PLAIN, spell_chain(page, chain));
        }
    }
    end_table(page, 0);
}

static uint32_t neighbours_shown(const struct page *page, struct row_list list) {
    return page->top->options->function ? lcg_top_cut(page->top, list)
                                        : MIN(list.count, FEW_NEIGHBOURS);
}

/* Returns how many are left out. */
static uint32_t neighbour_cells(struct page *page, const char *role, struct row_list list) {
    uint32_t shown = neighbours_shown(page, list);
    for (uint32_t at = 0; at < shown; at++) {
        const struct row *row = &list.items[at];
        cell(page, TONE_PLAIN, role);
        cost_cells(page, row->cost, true);
        function_cells(page, row, row->function == row->owner ? NULL : &row->cost);
    }
    return list.count - shown;
}

static void put_heading_about(struct page *page, const char *subject, uint32_t id) {
    const char *name = lcg_spell_function(&page->name, page->summary, id);
    if (page->words->has_places) {
        lcg_put_heading(page->out, page->style, "%s of %s (%s)", subject, name,
                        lcg_spell_definition(&page->place, page->summary->profile, id));
    } else {
        lcg_put_heading(page->out, page->style, "%s of %s", subject, name);
    }
}

static void put_details(struct page *page, uint32_t id) {
    const struct top *top = page->top;
    struct row_list callers = lcg_rows_of(&top->callers, id);
    struct row_list callees = lcg_rows_of(&top->callees, id);
    struct row_list lines = lcg_rows_of(&top->lines, id);
    if (callers.count + callees.count > 0) {
        put_heading_about(page, page->words->neighbours, id);
        begin_table(page);
        column(page, ALIGN_LEFT, "Role");
        cost_columns(page, "Inclusive", true);
        function_columns(page);
        uint32_t omitted = neighbour_cells(page, page->words->above, callers);
        omitted += neighbour_cells(page, page->words->below, callees);
        end_table(page, omitted);
    }
    if (lines.count > 0) {
        bool is_heap = lcg_is_heap(page->summary->profile);
        put_heading_about(page, is_heap ? "Types" : "Lines", id);
        put_own_costs(page, is_heap ? BY_TYPE : BY_LINE, lines, lcg_top_cut(top, lines));
    }
}

static void put_table(struct page *page, enum grouping by, struct row_list list, uint32_t shown) {
    static const char *const titles[] = {[BY_LINE] = "Lines by own cost",
                                         [BY_FILE] = "Files by own cost",
                                         [BY_FOLDER] = "Folders by own cost, with subfolders",
                                         [BY_TYPE] = "Types and classes by size",
                                         [BY_LABEL] = "Labels by cost"};
    if (by == BY_FUNCTION) {
        lcg_put_heading(page->out, page->style, "%s by %s %s", page->words->rows,
                        page->top->options->by_inclusive ? "inclusive" : "own", page->words->cost);
    } else {
        lcg_put_heading(page->out, page->style, "%s", titles[by]);
    }
    if (list.count == 0) {
        lcg_put_remark(page->out, page->style, TONE_PLAIN, "Nothing to show.");
    } else if (by == BY_FUNCTION) {
        put_functions(page, list, shown);
    } else {
        put_own_costs(page, by, list, shown);
    }
}

void lcg_top_as_tables(struct output *out, const struct top *top) {
    const struct top_options *options = top->options;
    struct page page = {.out = out,
                        .top = top,
                        .summary = &top->summary,
                        .words = lcg_wording_of(top->summary.profile),
                        .style = options->style,
                        .unit = lcg_summary_unit(&top->summary),
                        .recordings =
                            lcg_event_recordings(top->summary.profile, top->summary.event)};
    page.has_time = page.unit == UNIT_SAMPLES && lcg_has_one_period(top->summary.profile);
    struct row_list second = lcg_rows_of(&top->second, 0);

    lcg_put_profile_heading(out, page.style, page.summary);
    lcg_put_hints(out, page.style, page.summary->profile);
    if (options->focus.count + options->ignore.count > 0) {
        lcg_put_remark(out, page.style, TONE_PLAIN, "Selected: %s (%s of the total)",
                       lcg_format_cost(page.unit, top->selected_cost).text,
                       lcg_format_share(top->selected_cost, top->summary.total).text);
    }
    put_table(&page, options->function ? BY_FUNCTION : options->by, lcg_rows_of(&top->rows, 0),
              top->shown);
    if (second.count > 0) {
        put_table(&page, lcg_is_heap(top->summary.profile) ? BY_TYPE : BY_LINE, second,
                  lcg_top_cut(top, second));
    }
    if (top->chains.all.count > 0) {
        put_chains(&page);
    }
    for (uint32_t at = 0; at < top->detailed; at++) {
        put_details(&page, top->rows.all.items[at].function);
    }
    put_legend(&page);
    lcg_output_close_scratch(&page.name, out);
    lcg_output_close_scratch(&page.place, out);
}
