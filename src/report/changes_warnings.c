/* Words the warnings of a diff: how the profiles differ in method, and their own. */
#include "report/changes_warnings.h"

#include "format/notes.h"
#include "model/compatibility.h"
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

static const char *clock_of(const struct profile *profile) {
    return profile->clock == BY_CPU_CLOCK    ? "CPU time"
           : profile->clock == BY_WALL_CLOCK ? "wall time"
                                             : "both";
}

static void compare_methods(struct warner *warner, const struct profile *before,
                            const struct profile *after) {
    struct compatibility found = lcg_check_compatibility(before, after);
    if (found.vm != AGREE) {
        warn(warner, "the VMs differ (%s, %s), and so does the cost of the same code.",
             vm_of(before), vm_of(after));
    }
    if (found.mode != AGREE) {
        warn(warner, "the modes differ (%s, %s), so the costs may not be comparable.",
             lcg_mode_name(before->mode), lcg_mode_name(after->mode));
    }
    if (before->mode == MODE_SAMPLE && after->mode == MODE_SAMPLE) {
        warn(
            warner,
            "samples are noisy: a count of n varies between runs by the square root of n or more.");
    }
    uint64_t rate = MAX(lcg_profile_rate(before), lcg_profile_rate(after));
    if (rate > 1) {
        warn(warner, "allocations were sampled, so a change of a few times %s bytes may be noise.",
             lcg_format_count(rate).text);
    }
    if (found.period == DIFFER) {
        warn(warner,
             "the intervals differ (%s, %s), and so does the time that a sample stands for.",
             lcg_interval_text(before).text, lcg_interval_text(after).text);
    }
    if (found.clock == DIFFER) {
        warn(warner, "the clocks differ (%s, %s), and only wall time counts waiting.",
             clock_of(before), clock_of(after));
    }
}

bool lcg_give_warnings(const struct diff *diff, warning_taker *take, void *context) {
    struct warner warner = {.take = take, .context = context};
    compare_methods(&warner, diff->summaries[OLD].profile, diff->summaries[NEW].profile);
    if (!diff->per_recording && diff->recordings[OLD] != diff->recordings[NEW]) {
        warn(&warner, "the numbers of recordings differ (%s, %s), and these are totals.",
             lcg_format_count(diff->recordings[OLD]).text,
             lcg_format_count(diff->recordings[NEW]).text);
    }
    for (enum side side = OLD; side < SIDES; side++) {
        const struct profile *profile = diff->summaries[side].profile;
        for (uint32_t at = 0; at < profile->warnings.count; at++) {
            warn(&warner, "in the %s profile: %s", side == OLD ? "old" : "new",
                 lcg_warning_text(profile, at));
        }
    }
    return lcg_output_close(&warner.message) == 0;
}

void lcg_json_warnings(struct json *json, const struct diff *diff) {
    lcg_json_open(json, "warnings", '[');
    if (!lcg_give_warnings(diff, lcg_json_item, json)) {
        lcg_output_fail(json->out);
    }
    lcg_json_close(json, ']');
}
