#include "report/changes_warnings.h"

#include "base/text.h"
#include "report/figures.h"

struct warner {
    warning_taker *take;
    void *context;
    struct output message;
};

PRINTF_LIKE(2, 3)
static void warn(struct warner *warner, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    lcg_output_rewind(&warner->message);
    lcg_vprintf(&warner->message, format, arguments);
    va_end(arguments);
    warner->take(warner->context, lcg_output_text(&warner->message));
}

static const char *vm_of(const struct profile *profile) {
    const char *vm = lcg_profile_note(profile, NOTE_VM);
    return vm ? vm : "unknown";
}

static void compare_methods(struct warner *warner, const struct profile *before,
                            const struct profile *after) {
    if (!lcg_equal(vm_of(before), vm_of(after))) {
        warn(warner, "the VMs differ (%s, %s), and so does the cost of the same code.",
             vm_of(before), vm_of(after));
    }
    if (!lcg_equal(lcg_profile_mode(before), lcg_profile_mode(after))) {
        warn(warner, "the modes differ (%s, %s), so the costs may not be comparable.",
             lcg_profile_mode(before), lcg_profile_mode(after));
    }
    if (lcg_profile_is_sampled(before) && lcg_profile_is_sampled(after)) {
        warn(
            warner,
            "samples are noisy: a count of n varies between runs by the square root of n or more.");
    }
    const char *intervals[SIDES] = {lcg_profile_interval(before), lcg_profile_interval(after)};
    if (intervals[OLD] && intervals[NEW] && !lcg_equal(intervals[OLD], intervals[NEW])) {
        warn(warner,
             "the intervals differ (%s, %s), and so does the time that a sample stands for.",
             intervals[OLD], intervals[NEW]);
    }
}

bool lcg_give_warnings(const struct diff *diff, const char *advice, warning_taker *take,
                       void *context) {
    struct warner warner = {.take = take, .context = context};
    compare_methods(&warner, diff->summaries[OLD].profile, diff->summaries[NEW].profile);
    if (advice && diff->recordings[OLD] != diff->recordings[NEW]) {
        warn(&warner, "the numbers of recordings differ (%s, %s); %s.",
             lcg_format_count(diff->recordings[OLD]).text,
             lcg_format_count(diff->recordings[NEW]).text, advice);
    }
    for (enum side side = OLD; side < SIDES; side++) {
        const struct profile *profile = diff->summaries[side].profile;
        for (uint32_t at = 0; at < profile->notes.count; at++) {
            if (lcg_warning_at(profile, at)) {
                warn(&warner, "in the %s profile: %s", side == OLD ? "old" : "new",
                     lcg_warning_at(profile, at));
            }
        }
    }
    return lcg_output_close(&warner.message) == 0;
}

static void put_item(void *json, const char *text) {
    lcg_json_text(json, NULL, text);
}

void lcg_json_warnings(struct json *json, const struct diff *diff, const char *advice) {
    lcg_json_open(json, "warnings", '[');
    if (!lcg_give_warnings(diff, advice, put_item, json)) {
        lcg_output_fail(json->out);
    }
    lcg_json_close(json, ']');
}
