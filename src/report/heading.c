/* Writes a report's heading, as text and as JSON. */
#include "report/heading.h"

#include "base/text.h"
#include "format/notes.h"
#include "report/hints.h"
#include "report/places.h"
#include "report/sampling.h"
#include "report/timeline_heading.h"

static void put_sampling(struct output *out, struct style style, const struct profile *profile) {
    uint64_t time = profile->figures[FIGURE_CPU_MICROSECONDS],
             reads = profile->figures[FIGURE_STACK_READS];
    if (lcg_clock_text(profile)) {
        lcg_put_remark(out, style, TONE_PLAIN, "Clock: %s", lcg_clock_text(profile));
    }
    if (profile->periods.count > 0 && lcg_profile_note(profile, NOTE_PART)) {
        lcg_put_remark(out, style, TONE_PLAIN, "Interval asked: %s",
                       lcg_interval_text(profile).text);
    } else if (profile->periods.count > 0) {
        lcg_put_remark(
            out, style, TONE_PLAIN,
            "CPU time: %s ms; interval asked: %s; reached: %s stack reads per CPU second",
            lcg_format_ratio(time, 1000).text, lcg_interval_text(profile).text,
            lcg_format_ratio(reads * 1000000, reads > UINT64_MAX / 1000000 ? 0 : time).text);
    }
}

static void put_memory(struct output *out, struct style style, const struct profile *profile) {
    uint64_t rate = lcg_profile_rate(profile);
    struct output text = {0};
    for (uint32_t event = 0; event < profile->event_count; event++) {
        lcg_printf(&text, "%s%s %s", event > 0 ? "; " : "",
                   lcg_text(profile, profile->events[event].name),
                   lcg_format_count(profile->totals[event]).text);
    }
    lcg_put_remark(out, style, TONE_PLAIN, "All events: %s", lcg_output_text(&text));
    if (rate > 1) {
        lcg_put_remark(out, style, TONE_PLAIN,
                       "Estimated from one sample in %s bytes, so figures under %s are rough.",
                       lcg_format_count(rate).text, lcg_format_count(rate * ENOUGH_SAMPLES).text);
    }
    lcg_output_close_scratch(&text, out);
}

static void put_states(struct output *out, struct style style, const struct summary *summary) {
    struct output text = {0};
    for (int state = 0; state < STATE_COUNT; state++) {
        uint64_t samples = summary->profile->figures[FIGURE_STATES + state];
        if (samples > 0) {
            lcg_printf(&text, "%s%s %s", text.length ? ", " : "", lcg_state_names[state],
                       lcg_format_share(samples, lcg_all_samples(summary->profile)).text);
        }
    }
    if (text.length > 0) {
        lcg_put_remark(out, style, TONE_PLAIN, "VM states: %s", lcg_output_text(&text));
    }
    lcg_output_close_scratch(&text, out);
}

struct hint_page {
    struct output *out;
    struct style style;
};

static void put_hint(void *context, const char *hint) {
    const struct hint_page *page = context;
    lcg_put_remark(page->out, page->style, TONE_STRONG, "Hint: %s", hint);
}

void lcg_put_hints(struct output *out, struct style style, const struct profile *profile) {
    if (!lcg_list_hints(profile, put_hint, &(struct hint_page){out, style})) {
        lcg_output_fail(out);
    }
}

void lcg_json_hints(struct json *json, const struct profile *profile) {
    lcg_json_open(json, "hints", '[');
    if (!lcg_list_hints(profile, lcg_json_item, json)) {
        lcg_output_fail(json->out);
    }
    lcg_json_close(json, ']');
}

void lcg_json_states(struct json *json, const uint64_t samples[STATE_COUNT]) {
    lcg_json_open(json, "states", '{');
    for (int state = 0; state < STATE_COUNT; state++) {
        lcg_json_count(json, lcg_state_names[state], samples[state]);
    }
    lcg_json_close(json, '}');
}

static void json_sampling(struct json *json, const struct profile *profile) {
    lcg_json_open(json, "sampling", '{');
    lcg_json_text(json, "interval", lcg_interval_text(profile).text);
    if (lcg_clock_text(profile)) {
        lcg_json_text(json, "clock", lcg_clock_text(profile));
    }
    lcg_json_count(json, "cpu_microseconds", profile->figures[FIGURE_CPU_MICROSECONDS]);
    lcg_json_count(json, "real_microseconds", profile->figures[FIGURE_REAL_MICROSECONDS]);
    lcg_json_count(json, "stack_reads", profile->figures[FIGURE_STACK_READS]);
    lcg_json_states(json, profile->figures + FIGURE_STATES);
    lcg_json_hints(json, profile);
    lcg_json_close(json, '}');
}

const char *lcg_noun_after_cost(const struct summary *summary) {
    return lcg_summary_unit(summary) == UNIT_NANOSECONDS
               ? ""
               : lcg_event_unit(summary->profile, summary->event);
}

void lcg_put_profile_heading(struct output *out, struct style style,
                             const struct summary *summary) {
    const struct profile *profile = summary->profile;
    enum unit unit = lcg_summary_unit(summary);
    const char *noun = lcg_noun_after_cost(summary), *gap = *noun ? " " : "";
    const char *vm = lcg_profile_note(profile, NOTE_VM);
    uint64_t recordings = lcg_event_recordings(profile, summary->event);

    lcg_put_remark(out, style, TONE_STRONG, "Total: %s%s%s",
                   lcg_format_cost(unit, summary->total).text, gap, noun);
    if (recordings > 1) {
        lcg_put_remark(out, style, TONE_PLAIN, "Per recording: %s%s%s, over %s recordings",
                       lcg_format_average(unit, summary->total, recordings).text, gap, noun,
                       lcg_format_count(recordings).text);
    }
    lcg_put_remark(out, style, TONE_PLAIN, "Event: %s; mode: %s; VM: %s",
                   lcg_text(profile, profile->events[summary->event].name),
                   lcg_mode_name(profile->mode), vm ? vm : "unknown");
    for (uint32_t at = 0; at < profile->notes.count; at++) {
        if (lcg_equal(lcg_text(profile, profile->notes.items[at].key), NOTE_PART)) {
            lcg_put_remark(out, style, TONE_PLAIN, "Part: %s",
                           lcg_text(profile, profile->notes.items[at].value));
        }
    }
    put_sampling(out, style, profile);
    if (lcg_has_timeline(&profile->timeline)) {
        lcg_put_timeline_heading(out, style, &profile->timeline);
    }
    put_states(out, style, summary);
    if (profile->mode == MODE_MEMORY || profile->mode == MODE_HEAP) {
        put_memory(out, style, profile);
    }
    for (uint32_t at = 0; at < profile->warnings.count; at++) {
        lcg_put_remark(out, style, TONE_WORSE, "Warning: %s", lcg_warning_text(profile, at));
    }
}

void lcg_json_profile_heading(struct json *json, const struct summary *summary) {
    const struct profile *profile = summary->profile;
    lcg_json_text(json, "event", lcg_text(profile, profile->events[summary->event].name));
    lcg_json_text(json, "unit", lcg_event_unit(profile, summary->event));
    lcg_json_count(json, "total", summary->total);
    lcg_json_text(json, "mode", lcg_mode_name(profile->mode));
    lcg_json_text(json, "vm", lcg_profile_note(profile, NOTE_VM));
    lcg_json_text(json, "command", profile->command ? lcg_text(profile, profile->command) : NULL);
    lcg_json_count(json, "recordings", MAX(profile->figures[FIGURE_RECORDINGS], 1));
    if (profile->periods.count > 0) {
        json_sampling(json, profile);
    }
    if (lcg_has_timeline(&profile->timeline)) {
        lcg_json_timeline_heading(json, &profile->timeline);
    }
    if (profile->mode == MODE_MEMORY) {
        lcg_json_count(json, "rate", lcg_profile_rate(profile));
    }

    lcg_json_open(json, "totals", '{');
    for (uint32_t event = 0; event < profile->event_count; event++) {
        lcg_json_count(json, lcg_text(profile, profile->events[event].name),
                       profile->totals[event]);
    }
    lcg_json_close(json, '}');

    lcg_json_open(json, "warnings", '[');
    for (uint32_t at = 0; at < profile->warnings.count; at++) {
        lcg_json_text(json, NULL, lcg_warning_text(profile, at));
    }
    lcg_json_close(json, ']');
}
