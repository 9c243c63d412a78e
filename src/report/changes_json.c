/* A report of changes as JSON. */
#include "report/changes_layout.h"
#include "report/changes_warnings.h"

struct report {
    const struct changes *changes;
    const struct diff *diff;
    struct json json;
};

static void put_pair(struct report *report, const char *key, const uint64_t pair[SIDES]) {
    struct json *json = &report->json;
    uint64_t divisor = report->diff->divisor;
    lcg_json_open(json, key, '{');
    lcg_json_literal(json, "old", lcg_format_decimal(false, pair[OLD], divisor).text);
    lcg_json_literal(json, "new", lcg_format_decimal(false, pair[NEW], divisor).text);
    lcg_json_literal(
        json, "change",
        lcg_format_decimal(pair[NEW] < pair[OLD], lcg_change_size(pair), divisor).text);
    lcg_json_close(json, '}');
}

static void put_profile(struct report *report, enum side side) {
    struct json *json = &report->json;
    const struct summary *summary = &report->diff->summaries[side];
    lcg_json_open(json, side == OLD ? "old" : "new", '{');
    lcg_json_text(json, "path", report->changes->paths[side]);
    lcg_json_text(json, "mode", lcg_mode_name(summary->profile->mode));
    lcg_json_text(json, "vm", lcg_profile_note(summary->profile, NOTE_VM));
    lcg_json_count(json, "total", summary->total);
    lcg_json_count(json, "recordings", report->diff->recordings[side]);
    lcg_json_literal(
        json, "per_recording",
        lcg_format_decimal(false, summary->total, report->diff->recordings[side]).text);
    lcg_json_close(json, '}');
}

static void put_identity(struct json *json, struct identity identity) {
    lcg_json_text(json, "name", identity.name);
    lcg_json_text(json, "file", identity.file);
    lcg_json_count(json, "line", identity.line);
}

/* `old` is NULL for something new. */
static void put_origin(struct json *json, const struct identity *old) {
    lcg_json_text(json, "old_file", old ? old->file : NULL);
    lcg_json_literal(json, "old_line", old ? lcg_format_decimal(false, old->line, 1).text : "null");
}

static void put_functions(struct report *report) {
    const struct diff *diff = report->diff;
    struct json *json = &report->json;
    lcg_json_open(json, "functions", '[');
    for (uint32_t at = 0, rows = 0; at < diff->functions.count; at++) {
        const struct function_change *function = &diff->functions.items[at];
        if (!lcg_is_function_listed(function) || !lcg_has_room(report->changes, rows++)) {
            continue;
        }
        bool is_new = function->ids[OLD] == NONE;
        struct identity old = lcg_identify(diff, function, is_new ? NEW : OLD);
        lcg_json_open(json, NULL, '{');
        put_identity(json, lcg_identify_latest(diff, function));
        put_origin(json, is_new ? NULL : &old);
        lcg_json_text(json, "status",
                      lcg_match_status(function->ids, function->guessed, "matched"));
        put_pair(report, "self", function->self);
        put_pair(report, "inclusive", function->inclusive);
        if (diff->counts_calls) {
            put_pair(report, "calls", function->calls);
        } else {
            lcg_json_literal(json, "calls", "null");
        }
        lcg_json_close(json, '}');
    }
    lcg_json_close(json, ']');
}

static void put_lines(struct report *report) {
    const struct diff *diff = report->diff;
    struct json *json = &report->json;
    lcg_json_open(json, "lines", '[');
    for (uint32_t at = 0, rows = 0; at < diff->lines.count; at++) {
        const struct line_change *line = &diff->lines.items[at];
        if (!lcg_is_line_listed(line) || !lcg_has_room(report->changes, rows++)) {
            continue;
        }
        bool is_new = line->files[OLD] == NONE;
        bool guessed = diff->functions.items[line->function].guessed;
        struct identity old = lcg_identify_line(diff, line, is_new ? NEW : OLD);
        lcg_json_open(json, NULL, '{');
        put_identity(json, lcg_identify_line(diff, line, lcg_latest(line->files)));
        put_origin(json, is_new ? NULL : &old);
        lcg_json_text(json, "status", lcg_match_status(line->files, guessed, "matched"));
        put_pair(report, "self", line->cost);
        lcg_json_close(json, '}');
    }
    lcg_json_close(json, ']');
}

static void put_limits(struct report *report) {
    struct json *json = &report->json;
    lcg_json_open(json, "limits", '[');
    for (uint32_t at = 0; at < report->changes->verdicts.count; at++) {
        const struct verdict *verdict = &report->changes->verdicts.items[at];
        lcg_json_open(json, NULL, '{');
        if (verdict->function) {
            put_identity(json, lcg_identify_latest(report->diff, verdict->function));
        } else {
            lcg_json_text(json, "name", NULL);
        }
        lcg_json_literal(json, "percent", lcg_format_limit(verdict).text);
        lcg_json_literal(json, "exceeded", verdict->exceeded ? "true" : "false");
        lcg_json_text(json, "refusal", verdict->refusal);
        put_pair(report, "cost", lcg_judged_costs(report->diff, verdict));
        lcg_json_close(json, '}');
    }
    lcg_json_close(json, ']');
}

void lcg_changes_as_json(struct output *out, const struct changes *changes) {
    const struct diff *diff = changes->diff;
    struct report *report = &(struct report){changes, diff, {.out = out}};
    const struct profile *profile = diff->summaries[NEW].profile;
    struct json *json = &report->json;
    lcg_json_open(json, NULL, '{');
    lcg_json_text(json, "event",
                  lcg_text(profile, profile->events[diff->summaries[NEW].event].name));
    lcg_json_text(json, "unit", lcg_diff_unit(diff));
    lcg_json_literal(json, "per_recording", diff->per_recording ? "true" : "false");
    put_profile(report, OLD);
    put_profile(report, NEW);
    put_pair(report, "total", diff->total);
    lcg_json_warnings(json, diff);
    put_limits(report);
    put_functions(report);
    put_lines(report);
    lcg_json_close(json, '}');
    lcg_put_char(out, '\n');
}
