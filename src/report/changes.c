#include "report/changes.h"

#include <inttypes.h>
#include <stdlib.h>

#include "base/json.h"
#include "base/text.h"

static const char *const side_names[SIDES] = {"old", "new"};

struct report {
    struct output *out;
    struct style style;
    const struct changes *changes;
    const struct diff *diff;
    struct json json;
};

struct number {
    char text[48];
};

/* Figures */

static struct figure_text amount(const struct diff *diff, uint64_t figure) {
    return diff->divisor == 1 ? lcg_format_count(figure) : lcg_format_ratio(figure, diff->divisor);
}

static const char *sign(const uint64_t pair[SIDES]) {
    return pair[NEW] > pair[OLD] ? "+" : pair[NEW] < pair[OLD] ? "-" : "";
}

static enum tone tone_of(const uint64_t pair[SIDES]) {
    return pair[NEW] > pair[OLD] ? TONE_WORSE : pair[NEW] < pair[OLD] ? TONE_BETTER : TONE_FAINT;
}

static struct number change(const struct diff *diff, const uint64_t pair[SIDES]) {
    struct number number;
    snprintf(number.text, sizeof number.text, "%s%s", sign(pair),
             amount(diff, lcg_change_size(pair)).text);
    return number;
}

static struct number growth(const uint64_t pair[SIDES]) {
    struct number number = {"from zero"};
    if (pair[OLD] > 0 || pair[NEW] == 0) {
        snprintf(number.text, sizeof number.text, "%s%s", sign(pair),
                 lcg_format_share(lcg_change_size(pair), MAX(pair[OLD], 1)).text);
    }
    return number;
}

/* A quotient as JSON spells it: exact if it ends within 18 places, and cut off there if not. */
static struct number decimal(bool negative, uint64_t dividend, uint64_t divisor) {
    struct number number;
    int length = snprintf(number.text, sizeof number.text, "%s%" PRIu64 ".", negative ? "-" : "",
                          dividend / divisor);
    uint64_t rest = dividend % divisor;
    length -= rest == 0;
    for (int place = 0; place < 18 && rest > 0; place++) {
        uint64_t step = rest;
        char digit = '0';
        for (int times = 1; times < 10; times++) { /* Ten times `rest` could overflow. */
            bool carries = rest >= divisor - step;
            rest = carries ? rest - (divisor - step) : rest + step;
            digit = (char)(digit + carries);
        }
        number.text[length++] = digit;
    }
    number.text[length] = '\0';
    return number;
}

/* What is listed */

static const struct profile *profile_of(const struct diff *diff, enum side side) {
    return diff->summaries[side].profile;
}

static const char *unit(const struct diff *diff) {
    return lcg_event_unit(profile_of(diff, NEW), diff->summaries[NEW].event);
}

struct identity {
    const char *name, *label, *file;
    uint32_t line;
};

static struct identity identify(const struct diff *diff, const struct function_change *function,
                                enum side side) {
    const struct profile *profile = profile_of(diff, side);
    const struct function *held = &profile->functions.items[function->ids[side]];
    return (struct identity){lcg_text(profile, held->name),
                             diff->summaries[side].labels.text[function->ids[side]],
                             lcg_text(profile, held->file), held->line};
}

static struct identity latest(const struct diff *diff, const struct function_change *function) {
    return identify(diff, function, lcg_latest(function->ids));
}

static struct identity identify_line(const struct diff *diff, const struct line_change *line,
                                     enum side side) {
    struct identity identity = latest(diff, &diff->functions.items[line->function]);
    identity.file = lcg_text(profile_of(diff, side), line->files[side]);
    identity.line = line->lines[side];
    return identity;
}

static const char *status(const uint32_t ids[SIDES], bool guessed, const char *otherwise) {
    return ids[OLD] == NONE ? "new" : ids[NEW] == NONE ? "gone" : guessed ? "guess" : otherwise;
}

/* A guess is listed even if it shows no change, since it may be hiding one. */
static bool is_listed(const struct function_change *function) {
    return lcg_change_size(function->self) || lcg_change_size(function->inclusive) ||
           lcg_change_size(function->calls) || function->guessed;
}

/* Line 0 stands for no line in particular. */
static bool is_line_listed(const struct line_change *line) {
    return lcg_change_size(line->cost) && line->lines[lcg_latest(line->files)] > 0;
}

static bool has_room(const struct report *report, uint32_t rows) {
    return report->changes->limit == 0 || rows < report->changes->limit;
}

/* Warnings and limits */

static void warn(struct report *report, struct output *message) {
    if (report->style.notation == NOTATION_JSON) {
        lcg_json_text(&report->json, NULL, lcg_output_text(message));
    } else {
        lcg_put_remark(report->out, report->style, TONE_WORSE, "Warning: %s",
                       lcg_output_text(message));
    }
    lcg_output_rewind(message);
}

static const char *vm_of(const struct profile *profile) {
    const char *vm = lcg_profile_note(profile, NOTE_VM);
    return vm ? vm : "unknown";
}

static void put_warnings(struct report *report) {
    const struct diff *diff = report->diff;
    const struct profile *before = profile_of(diff, OLD), *after = profile_of(diff, NEW);
    struct output message = {0};
    if (!lcg_equal(vm_of(before), vm_of(after))) {
        lcg_printf(&message, "the VMs differ (%s, %s), and so does the cost of the same code.",
                   vm_of(before), vm_of(after));
        warn(report, &message);
    }
    if (!lcg_equal(lcg_profile_mode(before), lcg_profile_mode(after))) {
        lcg_printf(&message, "the modes differ (%s, %s), so the costs may not be comparable.",
                   lcg_profile_mode(before), lcg_profile_mode(after));
        warn(report, &message);
    }
    if (lcg_profile_is_sampled(before) && lcg_profile_is_sampled(after)) {
        lcg_put(
            &message,
            "samples are noisy: a count of n varies between runs by the square root of n or more.");
        warn(report, &message);
    }
    const char *intervals[SIDES] = {lcg_profile_interval(before), lcg_profile_interval(after)};
    if (intervals[OLD] && intervals[NEW] && !lcg_equal(intervals[OLD], intervals[NEW])) {
        lcg_printf(&message,
                   "the intervals differ (%s, %s), and so does the time that a sample stands for.",
                   intervals[OLD], intervals[NEW]);
        warn(report, &message);
    }
    if (diff->recordings[OLD] != diff->recordings[NEW] && !diff->per_recording) {
        lcg_printf(&message,
                   "the numbers of recordings differ (%s, %s); --per-recording compares averages.",
                   lcg_format_count(diff->recordings[OLD]).text,
                   lcg_format_count(diff->recordings[NEW]).text);
        warn(report, &message);
    }
    for (enum side side = OLD; side < SIDES; side++) {
        const struct profile *profile = profile_of(diff, side);
        for (uint32_t at = 0; at < profile->notes.count; at++) {
            if (lcg_equal(lcg_text(profile, profile->notes.items[at].key), NOTE_WARNING)) {
                lcg_printf(&message, "in the %s profile: %s", side_names[side],
                           lcg_text(profile, profile->notes.items[at].value));
                warn(report, &message);
            }
        }
    }
    if (lcg_output_close(&message)) {
        lcg_output_fail(report->out);
    }
}

static const uint64_t *judged(const struct diff *diff, const struct verdict *verdict) {
    return verdict->function ? verdict->function->inclusive : diff->total;
}

static struct number percentage(const struct verdict *verdict) {
    return decimal(false, verdict->parts, verdict->whole / 100);
}

static void put_verdict(struct report *report, const struct verdict *verdict) {
    const struct diff *diff = report->diff;
    const uint64_t *pair = judged(diff, verdict);
    struct output subject = {0};
    if (verdict->function) {
        struct identity identity = latest(diff, verdict->function);
        const char *mark = status(verdict->function->ids, verdict->function->guessed, "");
        lcg_printf(&subject, "%s in %s (%s%sinclusive)", identity.label, identity.file, mark,
                   *mark ? ", " : "");
    } else {
        lcg_put(&subject, "the total");
    }
    lcg_put_remark(report->out, report->style, verdict->exceeded ? TONE_WORSE : TONE_BETTER,
                   "Limit %s: %s went from %s to %s %s%s (%s), and may grow by %s%%.",
                   verdict->exceeded ? "exceeded" : "kept", lcg_output_text(&subject),
                   amount(diff, pair[OLD]).text, amount(diff, pair[NEW]).text, unit(diff),
                   diff->per_recording ? " per recording" : "", growth(pair).text,
                   percentage(verdict).text);
    if (lcg_output_close(&subject)) {
        lcg_output_fail(report->out);
    }
}

/* Text and Markdown */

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
                     lcg_format_ratio(summary->total, recordings).text);
        }
        lcg_put_remark(report->out, report->style, TONE_PLAIN, "%s: %s %s%s (%s, mode %s%s%s)",
                       side == OLD ? "Old" : "New", lcg_format_count(summary->total).text,
                       unit(diff), each, report->changes->paths[side],
                       lcg_profile_mode(summary->profile), vm ? ", " : "", vm ? vm : "");
    }
    lcg_put_remark(report->out, report->style,
                   lcg_change_size(diff->total) ? tone_of(diff->total) : TONE_STRONG,
                   "Change: %s %s%s (%s)", change(diff, diff->total).text, unit(diff),
                   diff->per_recording ? " per recording" : "", growth(diff->total).text);
}

static void begin_table(struct report *report, struct sheet *sheet, const char *title) {
    static const char *const columns[] = {"Change", "%", "Old", "New"};
    lcg_put_heading(report->out, report->style, "%s%s", title,
                    report->diff->per_recording ? ", per recording" : "");
    for (size_t at = 0; at < COUNT_OF(columns); at++) {
        lcg_sheet_column(sheet, ALIGN_RIGHT, columns[at]);
    }
}

static void add_pair(struct sheet *sheet, const struct diff *diff, const uint64_t pair[SIDES]) {
    lcg_sheet_cell(sheet, tone_of(pair), "%s", change(diff, pair).text);
    lcg_sheet_cell(sheet, tone_of(pair), "%s", pair[OLD] ? growth(pair).text : "");
    lcg_sheet_cell(sheet, TONE_PLAIN, "%s", amount(diff, pair[OLD]).text);
    lcg_sheet_cell(sheet, TONE_PLAIN, "%s", amount(diff, pair[NEW]).text);
}

static void add_name_columns(struct sheet *sheet) {
    lcg_sheet_column(sheet, ALIGN_LEFT, "Function");
    lcg_sheet_column(sheet, ALIGN_LEFT, "Where");
    lcg_sheet_column(sheet, ALIGN_LEFT, "Note");
}

static void add_name(struct sheet *sheet, struct identity identity, const char *mark,
                     uint32_t old_line) {
    lcg_sheet_cell(sheet, TONE_STRONG, "%s", identity.name);
    if (identity.line > 0) {
        lcg_sheet_cell(sheet, TONE_FAINT, "%s:%u", identity.file, identity.line);
    } else {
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
    add_name(sheet, latest(diff, function), status(function->ids, function->guessed, ""),
             function->ids[OLD] == NONE ? 0 : identify(diff, function, OLD).line);
}

static void end_table(struct report *report, struct sheet *sheet, uint32_t rows) {
    if (rows == 0) {
        return;
    }
    lcg_sheet_finish(sheet, report->out);
    if (!has_room(report, rows - 1)) {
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
        if (!is_listed(function) || !has_room(report, rows++)) {
            continue;
        }
        if (rows == 1) {
            begin_table(report, &sheet, "Functions by change in own cost");
            lcg_sheet_column(&sheet, ALIGN_RIGHT, "Inclusive");
            add_name_columns(&sheet);
        }
        add_pair(&sheet, diff, function->self);
        lcg_sheet_cell(&sheet, tone_of(function->inclusive), "%s",
                       change(diff, function->inclusive).text);
        add_function_name(&sheet, diff, function);
    }
    end_table(report, &sheet, rows);
    if (rows == 0) {
        lcg_put_remark(report->out, report->style, TONE_PLAIN, "No function changed.");
    }
}

static void put_lines(struct report *report) {
    const struct diff *diff = report->diff;
    struct sheet sheet = {.style = report->style};
    uint32_t rows = 0;
    for (uint32_t at = 0; at < diff->lines.count; at++) {
        const struct line_change *line = &diff->lines.items[at];
        const struct function_change *function = &diff->functions.items[line->function];
        if (!is_line_listed(line) || !has_room(report, rows++)) {
            continue;
        }
        if (rows == 1) {
            begin_table(report, &sheet, "Lines");
            add_name_columns(&sheet);
        }
        struct identity identity = identify_line(diff, line, lcg_latest(line->files));
        add_pair(&sheet, diff, line->cost);
        add_name(&sheet, identity, status(line->files, function->guessed, ""), line->lines[OLD]);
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
        if (!lcg_change_size(function->calls) || !has_room(report, rows++)) {
            continue;
        }
        if (rows == 1) {
            begin_table(report, &sheet, "Calls");
            add_name_columns(&sheet);
        }
        add_pair(&sheet, diff, function->calls);
        add_function_name(&sheet, diff, function);
    }
    end_table(report, &sheet, rows);
    free(order);
}

/* JSON */

static void json_pair(struct report *report, const char *key, const uint64_t pair[SIDES]) {
    struct json *json = &report->json;
    uint64_t divisor = report->diff->divisor;
    lcg_json_open(json, key, '{');
    lcg_json_literal(json, "old", decimal(false, pair[OLD], divisor).text);
    lcg_json_literal(json, "new", decimal(false, pair[NEW], divisor).text);
    lcg_json_literal(json, "change",
                     decimal(pair[NEW] < pair[OLD], lcg_change_size(pair), divisor).text);
    lcg_json_close(json, '}');
}

static void json_profile(struct report *report, enum side side) {
    struct json *json = &report->json;
    const struct summary *summary = &report->diff->summaries[side];
    lcg_json_open(json, side_names[side], '{');
    lcg_json_text(json, "path", report->changes->paths[side]);
    lcg_json_text(json, "mode", lcg_profile_mode(summary->profile));
    lcg_json_text(json, "vm", lcg_profile_note(summary->profile, NOTE_VM));
    lcg_json_count(json, "total", summary->total);
    lcg_json_count(json, "recordings", report->diff->recordings[side]);
    lcg_json_literal(json, "per_recording",
                     decimal(false, summary->total, report->diff->recordings[side]).text);
    lcg_json_close(json, '}');
}

static void json_identity(struct json *json, struct identity identity) {
    lcg_json_text(json, "name", identity.name);
    lcg_json_text(json, "file", identity.file);
    lcg_json_count(json, "line", identity.line);
}

/* `old` is NULL for something new. */
static void json_origin(struct json *json, const struct identity *old) {
    lcg_json_text(json, "old_file", old ? old->file : NULL);
    lcg_json_literal(json, "old_line", old ? decimal(false, old->line, 1).text : "null");
}

static void json_functions(struct report *report) {
    const struct diff *diff = report->diff;
    struct json *json = &report->json;
    lcg_json_open(json, "functions", '[');
    for (uint32_t at = 0, rows = 0; at < diff->functions.count; at++) {
        const struct function_change *function = &diff->functions.items[at];
        if (!is_listed(function) || !has_room(report, rows++)) {
            continue;
        }
        bool is_new = function->ids[OLD] == NONE;
        struct identity old = identify(diff, function, is_new ? NEW : OLD);
        lcg_json_open(json, NULL, '{');
        json_identity(json, latest(diff, function));
        json_origin(json, is_new ? NULL : &old);
        lcg_json_text(json, "status", status(function->ids, function->guessed, "matched"));
        json_pair(report, "self", function->self);
        json_pair(report, "inclusive", function->inclusive);
        if (diff->counts_calls) {
            json_pair(report, "calls", function->calls);
        } else {
            lcg_json_literal(json, "calls", "null");
        }
        lcg_json_close(json, '}');
    }
    lcg_json_close(json, ']');
}

static void json_lines(struct report *report) {
    const struct diff *diff = report->diff;
    struct json *json = &report->json;
    lcg_json_open(json, "lines", '[');
    for (uint32_t at = 0, rows = 0; at < diff->lines.count; at++) {
        const struct line_change *line = &diff->lines.items[at];
        if (!is_line_listed(line) || !has_room(report, rows++)) {
            continue;
        }
        bool is_new = line->files[OLD] == NONE;
        bool guessed = diff->functions.items[line->function].guessed;
        struct identity old = identify_line(diff, line, is_new ? NEW : OLD);
        lcg_json_open(json, NULL, '{');
        json_identity(json, identify_line(diff, line, lcg_latest(line->files)));
        json_origin(json, is_new ? NULL : &old);
        lcg_json_text(json, "status", status(line->files, guessed, "matched"));
        json_pair(report, "self", line->cost);
        lcg_json_close(json, '}');
    }
    lcg_json_close(json, ']');
}

static void json_limits(struct report *report) {
    struct json *json = &report->json;
    lcg_json_open(json, "limits", '[');
    for (uint32_t at = 0; at < report->changes->verdicts.count; at++) {
        const struct verdict *verdict = &report->changes->verdicts.items[at];
        lcg_json_open(json, NULL, '{');
        if (verdict->function) {
            json_identity(json, latest(report->diff, verdict->function));
        } else {
            lcg_json_text(json, "name", NULL);
        }
        lcg_json_literal(json, "percent", percentage(verdict).text);
        lcg_json_literal(json, "exceeded", verdict->exceeded ? "true" : "false");
        json_pair(report, "cost", judged(report->diff, verdict));
        lcg_json_close(json, '}');
    }
    lcg_json_close(json, ']');
}

static void put_json(struct report *report) {
    const struct diff *diff = report->diff;
    const struct profile *profile = profile_of(diff, NEW);
    struct json *json = &report->json;
    lcg_json_open(json, NULL, '{');
    lcg_json_text(json, "event",
                  lcg_text(profile, profile->events[diff->summaries[NEW].event].name));
    lcg_json_text(json, "unit", unit(diff));
    lcg_json_literal(json, "per_recording", diff->per_recording ? "true" : "false");
    json_profile(report, OLD);
    json_profile(report, NEW);
    json_pair(report, "total", diff->total);
    lcg_json_open(json, "warnings", '[');
    put_warnings(report);
    lcg_json_close(json, ']');
    json_limits(report);
    json_functions(report);
    json_lines(report);
    lcg_json_close(json, '}');
    lcg_put_char(report->out, '\n');
}

void lcg_report_changes(struct output *out, struct style style, const struct changes *changes) {
    struct report report = {out, style, changes, changes->diff, {.out = out}};
    if (style.notation == NOTATION_JSON) {
        put_json(&report);
        return;
    }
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
    struct report report = {out, style, changes, changes->diff, {.out = out}};
    put_warnings(&report);
    for (uint32_t at = 0; at < changes->verdicts.count; at++) {
        if (changes->verdicts.items[at].exceeded) {
            put_verdict(&report, &changes->verdicts.items[at]);
        }
    }
}
