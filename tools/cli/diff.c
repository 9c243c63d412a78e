/* lua-callgrind diff: what changed between two profiles, and whether that is within limits. */
#include <stdlib.h>
#include <unistd.h>

#include "base/text.h"
#include "model/heap_paths.h"
#include "report/page.h"
#include "verdicts.h"

enum { DEFAULT_ROWS = 20 };

/* The event that --event names, or else the first that both profiles have. */
static void choose_events(const struct arguments *arguments, const struct profile profiles[SIDES],
                          uint32_t events[SIDES]) {
    const char *wanted = cli_value(arguments, "event");
    for (uint32_t event = 0; event < profiles[OLD].event_count; event++) {
        const char *name =
            wanted ? wanted : lcg_text(&profiles[OLD], profiles[OLD].events[event].name);
        events[OLD] = lcg_profile_find_event(&profiles[OLD], name);
        events[NEW] = lcg_profile_find_event(&profiles[NEW], name);
        if (events[OLD] != NONE && events[NEW] != NONE) {
            return;
        }
    }
    static struct output held; /* static, so that leak checkers still see it when we end */
    for (enum side side = OLD; side < SIDES; side++) {
        lcg_printf(&held, "%s%s has", side == OLD ? "" : "; ", arguments->operands[side]);
        for (uint32_t event = 0; event < profiles[side].event_count; event++) {
            lcg_printf(&held, " %s", lcg_text(&profiles[side], profiles[side].events[event].name));
        }
    }
    if (wanted) {
        cli_die("the event '%s' is not in both profiles: %s", wanted, lcg_output_text(&held));
    }
    cli_die("the profiles have no event in common: %s", lcg_output_text(&held));
}

struct diff_page {
    struct export export;
    const struct diff *diff;
};

static void write_page(struct output *out, const void *context) {
    const struct diff_page *page = context;
    lcg_write_diff_page(out, &page->export, page->diff);
}

static void write_profile(const struct arguments *arguments, const char *path,
                          const struct diff *diff) {
    const struct format *format = cli_format(arguments, path);
    const struct summary *new = &diff->summaries[NEW];
    cli_protect_sources(arguments, diff->summaries[OLD].profile);
    cli_protect_sources(arguments, new->profile);
    if (format == lcg_format_named("html")) {
        struct source_count count = {0};
        struct diff_page page = {cli_export(arguments, new->profile, new->event), diff};
        page.export.count = &count;
        cli_write(path, write_page, &page);
        cli_tell_source_count(arguments, count);
        return;
    }
    if (format->needs_stacks) {
        cli_die("a diff can be written as a callgrind file or an HTML page, not as %s",
                format->name);
    }
    struct profile profile;
    lcg_profile_init(&profile);
    lcg_diff_profile(&profile, diff);
    if (profile.failure) {
        cli_die("%s", profile.failure);
    }
    struct export export = cli_export(arguments, &profile, 0);
    cli_write(path, format->write, &export);
    lcg_profile_free(&profile);
}

static void print_report(struct style style, FILE *stream, const struct changes *changes) {
    struct output out = {.file = stream}, alarms = {.file = stderr};
    lcg_report_changes(&out, style, changes);
    cli_flush(&out);
    /* A log must say why a build failed, also when the report goes to a file. */
    if (stream == stdout && !isatty(STDOUT_FILENO)) {
        lcg_report_alarms(&alarms, (struct style){.notation = NOTATION_TEXT}, changes);
        lcg_output_close(&alarms);
    }
}

static int run(const struct arguments *arguments) {
    const char *output = cli_value(arguments, "output");
    FILE *stream = output && lcg_equal(output, "-") ? stderr : stdout;
    struct style style = cli_style(arguments, stream);
    struct profile profiles[SIDES];
    struct diff diff;
    struct changes changes = {
        .diff = &diff,
        .paths = {arguments->operands[OLD], arguments->operands[NEW]},
        .limit = cli_count(arguments, "limit", style.notation == NOTATION_JSON ? 0 : DEFAULT_ROWS),
    };
    if (lcg_equal(changes.paths[OLD], "-") && lcg_equal(changes.paths[NEW], "-")) {
        cli_misuse(arguments, "only one profile can come from stdin");
    }
    if (cli_has(arguments, "per-recording") && cli_has(arguments, "totals")) {
        cli_misuse(arguments, "--per-recording and --totals exclude each other");
    }
    cli_protect(arguments);
    for (enum side side = OLD; side < SIDES; side++) {
        cli_load(&profiles[side], changes.paths[side]);
        lcg_leave_out_upkeep(&profiles[side]);
    }
    uint32_t events[SIDES];
    choose_events(arguments, profiles, events);
    bool counts_differ = lcg_event_recordings(&profiles[OLD], events[OLD]) !=
                         lcg_event_recordings(&profiles[NEW], events[NEW]);
    const char *failure = lcg_diff(&diff, profiles, events,
                                   cli_has(arguments, "per-recording") ||
                                       (counts_differ && !cli_has(arguments, "totals")));
    if (failure) {
        cli_die("%s", failure);
    }
    int status = cli_apply_limits(arguments, &changes);
    if (output) {
        write_profile(arguments, output, &diff);
    }
    print_report(style, stream, &changes);
    free(changes.verdicts.items);
    lcg_diff_free(&diff);
    lcg_profile_free(&profiles[OLD]);
    lcg_profile_free(&profiles[NEW]);
    return status;
}

static const struct flag flags[] = {
    {"output", 'o', "FILE", "also write a profile with the events Old, New, Worse and Better"},
    {"event", 'e', "EVENT", "what to compare (default: the first event that both have)"},
    {"format", 0, "FORMAT", "text, json or markdown"},
    {"limit", 'n', "ROWS", "rows in each list; 0 for all (default: 20, in JSON all)"},
    {"per-recording", 0, NULL, "compare the average recording (default: if their numbers differ)"},
    {"totals", 0, NULL, "compare totals, even if the numbers of recordings differ"},
    {"fail-above", 0, "PERCENT", "exit with 1 if the total grew by more"},
    {"fail-function", 0, "NAME=PERCENT", "the same for a function's inclusive cost; repeatable"},
    {"no-source", 0, NULL, NO_SOURCE_HELP},
    {"quiet", 'q', NULL, QUIET_HELP},
    {0},
};

const struct command diff_command = {
    .name = "diff",
    .summary = "show what changed between two profiles",
    .operands = "OLD NEW",
    .fewest_operands = 2,
    .most_operands = 2,
    .flags = flags,
    .details =
        "Functions still match when their lines move or the checkout lies elsewhere. Those\n"
        "in only one profile are marked new or gone, and a doubtful match is marked guess.\n"
        "Growth of exactly the limit passes; any growth from zero fails. NAME may be\n"
        "FILE:NAME, and the limit holds for each function that it fits. The status is 2 if a\n"
        "profile lacks work, or if a function with a limit may have been renamed.\n",
    .examples = "  lua-callgrind diff before.out after.out\n"
                "  lua-callgrind diff before.out after.out -o change.out\n"
                "  lua-callgrind diff main.out branch.out --fail-above=2 --fail-function=draw=0\n",
    .run = run,
};
