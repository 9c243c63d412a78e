/* The tables of options, their defaults, and the rules that involve more than one. */
#include "options/options.h"

#include "model/header.h"
#include "os/destination.h"
#include "report/formats.h"

/* Macros, so that messages and help can spell them. */
#define LEAST_INTERVAL 0.1
#define MOST_INTERVAL 60000
#define DEFAULT_INTERVAL 2
#define MOST_DEPTH 100000
#define DEFAULT_DEPTH 1000
#define MOST_RATE 1000000000
#define DEFAULT_RATE 65536

#define SPELT(number) SPELT_AS_IS(number)
#define SPELT_AS_IS(text) #text

const char *const lcg_traced_events[] = {EVENT_INSTRUCTIONS, EVENT_ALLOCATED, EVENT_NATIVE_TIME,
                                         NULL};

static const char *const clocks[] = {[CLOCK_OF_CPU] = "cpu", [CLOCK_ON_WALL] = "wall", NULL};

#define FIELD(name) offsetof(struct options, name)

/* In the order of --help. `format` comes before `stacks`, which it may imply. */
const struct option_rule lcg_start_rules[] = {
    {"file", OPTION_PATH, FIELD(file), .help = NULL},
    {"overwrite", OPTION_SWITCH, FIELD(overwrite), .help = NULL},
    {"accumulate", OPTION_SWITCH, FIELD(accumulate), .help = NULL},
    {"mode", OPTION_MODE, FIELD(mode), .is_fixed = true, .placeholder = "MODE",
     .help = "trace (default) counts; sample times; memory finds leaks"},
    {"interval", OPTION_AMOUNT, FIELD(interval),
     "milliseconds from " SPELT(LEAST_INTERVAL) " to " SPELT(MOST_INTERVAL), LEAST_INTERVAL,
     MOST_INTERVAL, .mode = MODE_SAMPLE, .is_fixed = true, .placeholder = "MS",
     .help = "milliseconds between samples (default: " SPELT(DEFAULT_INTERVAL) ")"},
    {"clock", OPTION_CHOICE, FIELD(clock), "cpu or wall", .choices = clocks, .mode = MODE_SAMPLE,
     .is_fixed = true, .placeholder = "CLOCK",
     .help = "cpu (default), or wall to sample waiting too"},
    {"timeline", OPTION_SPAN, FIELD(timeline), "true, or seconds from 0.001 to 1000000", 0.001, 1e6,
     .mode = MODE_SAMPLE, .is_fixed = true, .placeholder = "[=SECONDS]",
     .help = "keep when samples were taken: all, or the latest"},
    {"every", OPTION_AMOUNT, FIELD(every), "seconds from 0.001 to 1000000", 0.001, 1e6,
     .placeholder = "SECONDS", .help = "write a new file for each period; its name needs %n"},
    {"rate", OPTION_COUNT, FIELD(rate), "a whole number of bytes from 1 to " SPELT(MOST_RATE), 1,
     MOST_RATE, .mode = MODE_MEMORY, .is_fixed = true, .placeholder = "BYTES",
     .help = "bytes between sampled allocations (default: " SPELT(DEFAULT_RATE) ")"},
    {"depth", OPTION_COUNT, FIELD(depth), "a whole number from 1 to " SPELT(MOST_DEPTH), 1,
     MOST_DEPTH, .is_fixed = true, .placeholder = "FRAMES",
     .help = "frames kept of each stack (default: " SPELT(DEFAULT_DEPTH) ")"},
    {"lines", OPTION_SWITCH, FIELD(lines), .mode = MODE_SAMPLE, .is_fixed = true,
     .help = "put lines in the names of sampled frames"},
    {"capture", OPTION_FORMATTERS, FIELD(capture), .mode = MODE_SAMPLE},
    {"events", OPTION_LIST, FIELD(events), "a list of " EVENT_ALLOCATED " and " EVENT_NATIVE_TIME,
     .choices = lcg_traced_events, .mode = MODE_TRACE, .is_fixed = true, .placeholder = "LIST",
     .help = "also record Allocated, NativeTime or both, with a comma"},
    {"format", OPTION_FORMAT, FIELD(format), .is_fixed = true, .placeholder = "FORMAT",
     .help = FORMAT_NAMES " (default: by the ending of FILE)"},
    {"stacks", OPTION_SWITCH, FIELD(stacks), .is_fixed = true,
     .help = "keep whole call stacks, for flame graphs"},
    {"source", OPTION_OPT_OUT, FIELD(omits_source), .is_fixed = true, .help = NO_SOURCE_HELP},
    {"portable", OPTION_SWITCH, FIELD(portable), .mode = MODE_TRACE, .is_fixed = true,
     .help = "count one instruction at a time, which is slower"},
    {0},
};

static bool needs_sampler(const struct format *format) {
    return format->needs_samples || format->needs_timeline;
}

struct stray_option lcg_settle_options(struct options *options) {
    static const struct options nothing_given;
    options->mode = options->mode ? options->mode : MODE_TRACE;
    options->format = options->format ? options->format : lcg_format_of_path(options->file);
    for (const struct option_rule *rule = lcg_start_rules; rule->name; rule++) {
        enum mode needed = rule->kind == OPTION_FORMAT && needs_sampler(options->format)
                               ? MODE_SAMPLE
                               : rule->mode;
        if (needed && needed != options->mode &&
            lcg_option_differs(rule, options, &nothing_given)) {
            return (struct stray_option){rule, needed};
        }
    }
    options->stacks |= options->format->needs_stacks || options->mode != MODE_TRACE;
    if (options->format->needs_timeline && options->timeline == 0) {
        options->timeline = ENDLESS_SPAN;
    }
    options->rate = options->rate ? options->rate : DEFAULT_RATE;
    options->depth = options->depth ? options->depth : DEFAULT_DEPTH;
    options->interval = options->interval > 0 ? options->interval : DEFAULT_INTERVAL;
    return (struct stray_option){0};
}

const char *lcg_why_no_periods(const struct options *options) {
    return options->every == 0   ? NULL
           : options->accumulate ? "cannot go with 'accumulate'"
           : options->capture    ? "cannot go with 'capture'"
           : !options->file || !lcg_pattern_has(options->file, 'n')
               ? "needs a file with %n in its name"
               : NULL;
}

bool lcg_check_options(struct options *options, struct error *error) {
    struct stray_option stray = lcg_settle_options(options);
    if (lcg_why_no_periods(options)) {
        return lcg_fail(error, "callgrind option 'every' %s", lcg_why_no_periods(options));
    }
    return !stray.rule || lcg_fail(error, "callgrind option '%s' needs mode = \"%s\"",
                                   stray.rule->name, lcg_mode_name(stray.needed));
}

const char *lcg_changed_option(const struct options *before, const struct options *after) {
    const struct option_rule *rule = lcg_start_rules;
    for (; rule->name && !(rule->is_fixed && lcg_option_differs(rule, before, after)); rule++) {
    }
    return rule->name;
}

#undef FIELD
#define FIELD(name) offsetof(struct export_options, name)

enum { RULES_FOR_A_FILE_ALONE = 2 };

const struct option_rule lcg_write_rules[] = {
    {"overwrite", OPTION_SWITCH, .offset = FIELD(overwrite)},
    {"format", OPTION_FORMAT, .offset = FIELD(format)},
    {"event", OPTION_NAME, .offset = FIELD(event)},
    {"source", OPTION_OPT_OUT, .offset = FIELD(omits_source)},
    {0},
};

const struct option_rule lcg_heap_rules[] = {
    {"file", OPTION_PATH, .offset = offsetof(struct heap_options, file)},
    {"overwrite", OPTION_SWITCH, .offset = FIELD(overwrite)},
    {"format", OPTION_FORMAT, .offset = FIELD(format)},
    {"event", OPTION_NAME, .offset = FIELD(event)},
    {"source", OPTION_OPT_OUT, .offset = FIELD(omits_source)},
    {0},
};

bool lcg_check_heap_options(struct heap_options *options, struct error *error) {
    struct export_options *export = &options->export;
    export->format = export->format ? export->format : lcg_format_of_path(options->file);
    return !needs_sampler(export->format) ||
           lcg_fail(error, "callgrind option 'format' cannot be '%s' for a heap profile",
                    export->format->name);
}

const struct option_rule *const lcg_format_rules = lcg_write_rules + RULES_FOR_A_FILE_ALONE;

bool lcg_choose_export(struct export *export, const struct profile *profile,
                       const struct export_options *options, struct error *error) {
    *export = (struct export){
        .profile = profile,
        .event = options->event ? lcg_profile_find_event(profile, options->event) : 0,
        .omits_source = options->omits_source,
    };
    return export->event != NONE ||
           lcg_fail(error, "the profile has no event '%s'", options->event);
}
