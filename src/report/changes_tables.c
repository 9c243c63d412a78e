/* A report of changes as text or Markdown. */
#include <stdlib.h>

#include "report/changes_layout.h"
#include "report/changes_warnings.h"
#include "report/heading.h"
#include "report/wording.h"

struct report {
    struct output *out;
    struct style style;
    const struct changes *changes;
    const struct diff *diff;
    enum unit unit;
    const char *gap, *noun; /* after a cost in prose */
};

static struct report begin_report(struct output *out, struct style style,
                                  const struct changes *changes) {
    const struct summary *summary = &changes->diff->summaries[NEW];
    const char *noun = lcg_noun_after_cost(summary);
    return (struct report){
        out, style, changes, changes->diff, lcg_summary_unit(summary), *noun ? " " : "", noun};
}

static struct figure_text amount(const struct diff *diff, enum unit unit, uint64_t figure) {
    return diff->divisor == 1 ? lcg_format_cost(unit, figure)
                              : lcg_format_average(unit, figure, diff->divisor);
}

static struct figure_text with_sign(const uint64_t pair[SIDES], struct figure_text size) {
    struct figure_text figure;
    snprintf(figure.text, sizeof figure.text, "%s%.46s",
             pair[NEW] > pair[OLD]   ? "+"
             : pair[NEW] < pair[OLD] ? "-"
                                     : "",
             size.text);
    return figure;
}

static enum tone tone_of(const uint64_t pair[SIDES]) {
    return pair[NEW] > pair[OLD] ? TONE_WORSE : pair[NEW] < pair[OLD] ? TONE_BETTER : TONE_FAINT;
}

static struct figure_text change(const struct diff *diff, enum unit unit,
                                 const uint64_t pair[SIDES]) {
    return with_sign(pair, amount(diff, unit, lcg_change_size(pair)));
}

static struct figure_text growth(const uint64_t pair[SIDES]) {
    uint64_t size = lcg_change_size(pair);
    /* A growth of "0.0%" would seem to keep a limit of 0%. */
    if (size > 0 && (double)size * 2000 < (double)pair[OLD]) {
        return with_sign(pair, (struct figure_text){"<0.1%"});
    }
    return pair[OLD] == 0 && pair[NEW] > 0
               ? (struct figure_text){"from zero"}
               : with_sign(pair, lcg_format_share(size, MAX(pair[OLD], 1)));
}

static void put_warning(void *context, const char *text) {
    const struct report *report = context;
    lcg_put_remark(report->out, report->style, TONE_WORSE, "Warning: %s", text);
}

static void put_warnings(struct report *report) {
    if (!lcg_give_warnings(report->diff, put_warning, report)) {
        lcg_output_fail(report->out);
    }
}

static void put_verdict(struct report *report, const struct verdict *verdict) {
    const struct diff *diff = report->diff;
    const uint64_t *pair = lcg_judged_costs(diff, verdict);
    struct output subject = {0};
    if (verdict->function) {
        struct identity identity = lcg_identify_latest(diff, verdict->function);
        const char *mark = lcg_match_status(verdict->function->ids, verdict->function->guessed, "");
        bool has_place = lcg_wording_of(diff->summaries[NEW].profile)->has_places;
        lcg_printf(&subject, "%s%s%s (%s%sinclusive)", identity.label, has_place ? " in " : "",
                   has_place ? identity.file : "", mark, *mark ? ", " : "");
    } else {
        lcg_put(&subject, "the total");
    }
    if (verdict->refusal) {
        lcg_put_remark(report->out, report->style, TONE_WORSE, "Limit not checked for %s: %s.",
                       lcg_output_text(&subject), verdict->refusal);
    } else {
        /* The difference of two rounded times cannot be worked out from them. */
        bool is_rounded = report->unit == UNIT_NANOSECONDS;
        lcg_put_remark(report->out, report->style, verdict->exceeded ? TONE_WORSE : TONE_BETTER,
                       "Limit %s: %s went from %s to %s%s%s%s (%s%s%s), and may grow by %s%%.",
                       verdict->exceeded ? "exceeded" : "kept", lcg_output_text(&subject),
                       amount(diff, report->unit, pair[OLD]).text,
                       amount(diff, report->unit, pair[NEW]).text, report->gap, report->noun,
                       diff->per_recording ? " per recording" : "",
                       is_rounded ? change(diff, report->unit, pair).text : "",
                       is_rounded ? ", " : "", growth(pair).text, lcg_format_limit(verdict).text);
    }
    lcg_output_close_scratch(&subject, report->out);
}

static void put_totals(struct report *report) {
    const struct diff *diff = report->diff;
    bool differ = diff->recordings[OLD] != diff->recordings[NEW];
    for (enum side side = OLD; side < SIDES; side++) {
        const struct summary *summary = &diff->summaries[side];
        const char *vm = lcg_profile_note(summary->profile, NOTE_VM);
        uint64_t recordings = diff->recordings[side];
        char each[128] = "";
        if (differ || recordings > 1) {
            snprintf(each, sizeof each, " in %s recording%s, %s per recording",
                     lcg_format_count(recordings).text, recordings == 1 ? "" : "s",
                     lcg_format_average(report->unit, summary->total, recordings).text);
        }
        lcg_put_remark(report->out, report->style, TONE_PLAIN, "%s: %s%s%s%s (%s, mode %s%s%s)",
                       side == OLD ? "Old" : "New",
                       lcg_format_cost(report->unit, summary->total).text, report->gap,
                       report->noun, each, report->changes->paths[side],
                       lcg_mode_name(summary->profile->mode), vm ? ", " : "", vm ? vm : "");
    }
    lcg_put_remark(report->out, report->style,
                   lcg_change_size(diff->total) ? tone_of(diff->total) : TONE_STRONG,
                   "Change: %s%s%s%s (%s)", change(diff, report->unit, diff->total).text,
                   report->gap, report->noun, diff->per_recording ? " per recording" : "",
                   growth(diff->total).text);
}

static void begin_table(struct report *report, struct sheet *sheet, const char *title) {
    static const char *const columns[] = {"Change", "%", "Old", "New"};
    lcg_put_heading(report->out, report->style, "%s%s", title,
                    report->diff->per_recording ? ", per recording" : "");
    for (size_t at = 0; at < COUNT_OF(columns); at++) {
        lcg_sheet_column(sheet, ALIGN_RIGHT, columns[at]);
    }
}

static void add_pair(struct sheet *sheet, const struct diff *diff, enum unit unit,
                     const uint64_t pair[SIDES]) {
    lcg_sheet_cell(sheet, tone_of(pair), "%s", change(diff, unit, pair).text);
    lcg_sheet_cell(sheet, tone_of(pair), "%s", pair[OLD] ? growth(pair).text : "");
    lcg_sheet_cell(sheet, TONE_PLAIN, "%s", amount(diff, unit, pair[OLD]).text);
    lcg_sheet_cell(sheet, TONE_PLAIN, "%s", amount(diff, unit, pair[NEW]).text);
}

static const struct wording *words_of(const struct diff *diff) {
    return lcg_wording_of(diff->summaries[NEW].profile);
}

static void add_name_columns(struct sheet *sheet, const struct diff *diff) {
    lcg_sheet_column(sheet, ALIGN_LEFT, words_of(diff)->row);
    if (words_of(diff)->has_places) {
        lcg_sheet_column(sheet, ALIGN_LEFT, "Where");
    }
    lcg_sheet_column(sheet, ALIGN_LEFT, "Note");
}

static void add_name(struct sheet *sheet, const struct diff *diff, struct identity identity,
                     const char *mark, uint32_t old_line) {
    lcg_sheet_cell(sheet, TONE_STRONG, "%s", identity.name);
    if (words_of(diff)->has_places && identity.line > 0) {
        lcg_sheet_cell(sheet, TONE_FAINT, "%s:%u", identity.file, identity.line);
    } else if (words_of(diff)->has_places) {
        lcg_sheet_cell(sheet, TONE_FAINT, "%s", identity.file);
    }
    if (old_line > 0 && old_line != identity.line) {
        lcg_sheet_cell(sheet, TONE_PLAIN, "%s%swas line %u", mark, *mark ? ", " : "", old_line);
    } else {
        lcg_sheet_cell(sheet, TONE_PLAIN, "%s", mark);
    }
}

static void add_function_name(struct sheet *sheet, const struct diff *diff,
                              const struct function_change *function) {
    add_name(sheet, diff, lcg_identify_latest(diff, function),
             lcg_match_status(function->ids, function->guessed, ""),
             function->ids[OLD] == NONE ? 0 : lcg_identify(diff, function, OLD).line);
}

static void end_table(struct report *report, struct sheet *sheet, uint32_t rows) {
    if (rows == 0) {
        return;
    }
    lcg_sheet_finish(sheet, report->out);
    if (!lcg_has_room(report->changes, rows - 1)) {
        lcg_put(report->out, report->style.notation == NOTATION_MARKDOWN ? "\n" : "");
        lcg_put_remark(report->out, report->style, TONE_FAINT, "%s more; --limit=0 shows all.",
                       lcg_format_count(rows - report->changes->limit).text);
    }
}

static void put_functions(struct report *report) {
    const struct diff *diff = report->diff;
    struct sheet sheet = {.style = report->style};
    uint32_t rows = 0;
    for (uint32_t at = 0; at < diff->functions.count; at++) {
        const struct function_change *function = &diff->functions.items[at];
        if (!lcg_is_function_listed(function) || !lcg_has_room(report->changes, rows++)) {
            continue;
        }
        if (rows == 1) {
            char title[64];
            snprintf(title, sizeof title, "%s by change in own %s", words_of(diff)->rows,
                     words_of(diff)->cost);
            begin_table(report, &sheet, title);
            lcg_sheet_column(&sheet, ALIGN_RIGHT, "Inclusive");
            add_name_columns(&sheet, diff);
        }
        add_pair(&sheet, diff, report->unit, function->self);
        lcg_sheet_cell(&sheet, tone_of(function->inclusive), "%s",
                       change(diff, report->unit, function->inclusive).text);
        add_function_name(&sheet, diff, function);
    }
    end_table(report, &sheet, rows);
    if (rows == 0) {
        lcg_put_remark(report->out, report->style, TONE_PLAIN, "No %s changed.",
                       words_of(diff)->one_row);
    }
}

static void put_lines(struct report *report) {
    const struct diff *diff = report->diff;
    struct sheet sheet = {.style = report->style};
    uint32_t rows = 0;
    for (uint32_t at = 0; at < diff->lines.count; at++) {
        const struct line_change *line = &diff->lines.items[at];
        const struct function_change *function = &diff->functions.items[line->function];
        if (!lcg_is_line_listed(line) || !lcg_has_room(report->changes, rows++)) {
            continue;
        }
        if (rows == 1) {
            begin_table(report, &sheet, "Lines");
            add_name_columns(&sheet, diff);
        }
        struct identity identity = lcg_identify_line(diff, line, lcg_latest(line->files));
        add_pair(&sheet, diff, report->unit, line->cost);
        add_name(&sheet, diff, identity, lcg_match_status(line->files, function->guessed, ""),
                 line->lines[OLD]);
    }
    end_table(report, &sheet, rows);
}

static int compare_calls(const void *context, uint32_t a, uint32_t b) {
    const struct function_change *functions = context;
    return COMPARE(lcg_change_size(functions[b].calls), lcg_change_size(functions[a].calls));
}

static void put_calls(struct report *report) {
    const struct diff *diff = report->diff;
    struct sheet sheet = {.style = report->style};
    uint32_t rows = 0;
    uint32_t *order = lcg_sorted_ids(diff->functions.count, compare_calls, diff->functions.items);
    if (!order) {
        lcg_output_fail(report->out);
        return;
    }
    for (uint32_t at = 0; at < diff->functions.count; at++) {
        const struct function_change *function = &diff->functions.items[order[at]];
        if (!lcg_change_size(function->calls) || !lcg_has_room(report->changes, rows++)) {
            continue;
        }
        if (rows == 1) {
            begin_table(report, &sheet, "Calls");
            add_name_columns(&sheet, diff);
        }
        add_pair(&sheet, diff, UNIT_UNKNOWN, function->calls);
        add_function_name(&sheet, diff, function);
    }
    end_table(report, &sheet, rows);
    free(order);
}

void lcg_changes_as_tables(struct output *out, struct style style, const struct changes *changes) {
    struct report report = begin_report(out, style, changes);
    put_totals(&report);
    put_warnings(&report);
    put_functions(&report);
    put_lines(&report);
    put_calls(&report);
    if (changes->verdicts.count > 0) {
        lcg_put_heading(out, style, "Limits");
    }
    for (uint32_t at = 0; at < changes->verdicts.count; at++) {
        put_verdict(&report, &changes->verdicts.items[at]);
    }
}

void lcg_report_alarms(struct output *out, struct style style, const struct changes *changes) {
    struct report report = begin_report(out, style, changes);
    put_warnings(&report);
    for (uint32_t at = 0; at < changes->verdicts.count; at++) {
        const struct verdict *verdict = &changes->verdicts.items[at];
        if (verdict->exceeded || verdict->refusal ||
            (verdict->function && verdict->function->ids[NEW] == NONE)) {
            put_verdict(&report, verdict);
        }
    }
}
