/* Sorts a profile's causes, and lays them out as text and as JSON. */
#include "report/causes.h"

#include <stdlib.h>

#include "base/text.h"
#include "report/places.h"
#include "report/sampling.h"

static uint64_t samples_of(const struct profile *profile, uint32_t row) {
    const uint64_t *values = lcg_table_row(&profile->jit_causes, row);
    uint64_t samples = values[JIT_INTERPRETED];
    lcg_add_up(&samples, values[JIT_COMPILING]);
    return samples;
}

static int compare_costs(const void *context, uint32_t a, uint32_t b) {
    return COMPARE(samples_of(context, b), samples_of(context, a));
}

bool lcg_causes_make(struct causes *causes, const struct profile *profile) {
    *causes = (struct causes){.profile = profile};
    uint32_t *order = lcg_sorted_ids(profile->jit_causes.count, compare_costs, profile);
    bool ok = order != NULL;
    for (uint32_t at = 0; ok && at < profile->jit_causes.count; at++) {
        struct jit_cause cause = lcg_jit_cause_at(profile, order[at]);
        struct cause_row row = {cause, lcg_jit_reason_of(lcg_text(profile, cause.reason)),
                                lcg_table_row(&profile->jit_causes, order[at]),
                                samples_of(profile, order[at])};
        lcg_add_up(lcg_is_flush(row.reason) ? &causes->flushes : &causes->aborts,
                   row.values[JIT_TIMES]);
        if (row.samples > 0 || lcg_is_flush(row.reason)) {
            ok = ARRAY_PUSH(causes->rows, row);
        }
    }
    free(order);
    return ok;
}

void lcg_causes_free(struct causes *causes) {
    free(causes->rows.items);
    *causes = (struct causes){0};
}

static void put_reason(struct output *text, const struct profile *profile,
                       const struct cause_row *row) {
    lcg_put(text, lcg_jit_reasons[row->reason].words);
    if (row->cause.detail) {
        lcg_printf(text, " (%s)", lcg_text(profile, row->cause.detail));
    }
}

void lcg_spell_cause(struct output *text, const struct profile *profile,
                     const struct cause_row *row) {
    if (row->cause.file) {
        struct output place = {0};
        lcg_printf(text, "%s: ",
                   lcg_spell_place(&place, lcg_text(profile, row->cause.file), row->cause.line));
        lcg_output_close_scratch(&place, text);
    }
    put_reason(text, profile, row);
}

static void put_times(struct output *text, uint64_t count, const char *one, const char *several) {
    lcg_printf(text, "%s %s", lcg_format_count(count).text, count == 1 ? one : several);
}

void lcg_spell_compiler_work(struct output *text, const struct causes *causes) {
    put_times(text, causes->profile->figures[FIGURE_TRACES], "trace, ", "traces, ");
    put_times(text, causes->aborts, "abort and ", "aborts and ");
    put_times(text, causes->flushes, "flush", "flushes");
}

static void spell_cost(struct output *text, const struct profile *profile,
                       const struct cause_row *row) {
    bool is_flush = lcg_is_flush(row->reason);
    lcg_put(text, "Cost: ");
    put_times(text, row->samples, "sample", "samples");
    if (lcg_has_one_period(profile)) {
        lcg_printf(text, ", %s ms", lcg_format_milliseconds(profile, row->samples).text);
    }
    lcg_printf(text, "; %s interpreting and %s compiling",
               lcg_format_count(row->values[JIT_INTERPRETED]).text,
               lcg_format_count(row->values[JIT_COMPILING]).text);
    if (row->values[JIT_TIMES] > 0) {
        lcg_put(text, "; ");
        put_times(text, row->values[JIT_TIMES], is_flush ? "flush" : "abort",
                  is_flush ? "flushes" : "aborts");
    }
    lcg_put(text, row->values[JIT_BLACKLISTINGS] > 0 ? ", then blacklisted" : "");
}

static void put_row(struct output *out, struct style style, const struct profile *profile,
                    const struct cause_row *row) {
    struct output text = {0};
    lcg_spell_cause(&text, profile, row);
    lcg_put_heading(out, style, "%s%s  %s", lcg_are_too_few(row->samples) ? FEW_MARK : "",
                    lcg_format_share(row->samples, lcg_all_samples(profile)).text,
                    lcg_output_text(&text));
    lcg_output_rewind(&text);
    spell_cost(&text, profile, row);
    lcg_put_remark(out, style, TONE_FAINT, "%s", lcg_output_text(&text));
    lcg_put_remark(out, style, TONE_PLAIN, "Cure: %s", lcg_jit_reasons[row->reason].cure);
    lcg_output_close_scratch(&text, out);
}

void lcg_put_causes(struct output *out, struct style style, const struct causes *causes,
                    uint32_t shown) {
    const char *jit = lcg_profile_note(causes->profile, NOTE_JIT);
    struct output text = {0};
    lcg_spell_compiler_work(&text, causes);
    lcg_put_heading(out, style, "Why LuaJIT interpreted or compiled, by cost");
    lcg_put_remark(out, style, TONE_PLAIN, "The compiler was %s, with %s.",
                   jit && lcg_equal(jit, "off") ? "off" : "on", lcg_output_text(&text));
    lcg_output_close_scratch(&text, out);
    if (causes->rows.count == 0) {
        lcg_put_remark(out, style, TONE_PLAIN, "No abort cost any samples.");
    }
    for (uint32_t at = 0; at < shown; at++) {
        put_row(out, style, causes->profile, &causes->rows.items[at]);
    }
    if (shown < causes->rows.count) {
        lcg_put_char(out, '\n');
        lcg_put_remark(out, style, TONE_FAINT, "%s more not shown",
                       lcg_format_count(causes->rows.count - shown).text);
    }
}

void lcg_json_causes(struct json *json, const struct causes *causes, uint32_t shown) {
    const struct profile *profile = causes->profile;
    struct output reason = {0};
    lcg_json_open(json, "jit", '[');
    for (const struct cause_row *row = causes->rows.items; shown > 0; row++, shown--) {
        lcg_output_rewind(&reason);
        put_reason(&reason, profile, row);
        lcg_json_open(json, NULL, '{');
        lcg_json_text(json, "reason", lcg_output_text(&reason));
        lcg_json_text(json, "file", row->cause.file ? lcg_text(profile, row->cause.file) : NULL);
        lcg_json_count(json, "line", row->cause.line);
        lcg_json_count(json, "samples", row->samples);
        lcg_json_text(json, "kind", lcg_text(profile, row->cause.reason));
        lcg_json_text(json, "cure", lcg_jit_reasons[row->reason].cure);
        lcg_json_count(json, "interpreting", row->values[JIT_INTERPRETED]);
        lcg_json_count(json, "compiling", row->values[JIT_COMPILING]);
        lcg_json_count(json, "times", row->values[JIT_TIMES]);
        lcg_json_count(json, "blacklistings", row->values[JIT_BLACKLISTINGS]);
        lcg_json_close(json, '}');
    }
    lcg_json_close(json, ']');
    lcg_output_close_scratch(&reason, json->out);
}
