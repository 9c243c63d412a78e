/* `report` lists where the cost is. */
#include <stdlib.h>

#include "base/text.h"
#include "cli.h"
#include "report/top.h"
#include "report/wording.h"

static enum grouping grouping_of(const struct arguments *arguments) {
    static const char *const names[] = {
        [BY_FUNCTION] = "function", [BY_LINE] = "line", [BY_FILE] = "file",
        [BY_FOLDER] = "folder",     [BY_TYPE] = "type", [BY_LABEL] = "label"};
    const char *by = cli_value(arguments, "by");
    for (size_t at = 0; at < COUNT_OF(names); at++) {
        if (!by || lcg_equal(by, names[at])) {
            return (enum grouping)at;
        }
    }
    cli_misuse(arguments, "--by must be function, line, file, folder, type or label, not '%s'", by);
}

static bool sorts_by_inclusive(const struct arguments *arguments) {
    const char *sort = cli_value(arguments, "sort");
    if (sort && !lcg_equal(sort, "self") && !lcg_equal(sort, "inclusive")) {
        cli_misuse(arguments, "--sort must be self or inclusive, not '%s'", sort);
    }
    return sort && lcg_equal(sort, "inclusive");
}

static int report(const struct arguments *arguments) {
    const char *threshold = cli_value(arguments, "threshold");
    struct top_options options = OPEN_TOP_OPTIONS;
    options.style = cli_style(arguments, stdout);
    options.by = grouping_of(arguments);
    options.by_inclusive = sorts_by_inclusive(arguments);
    options.threshold = threshold ? cli_percentage("threshold", threshold) : options.threshold;
    options.function = cli_value(arguments, "function");
    options.limit = cli_count(arguments, "limit", options.limit);
    options.chains = cli_count(arguments, "chains", options.chains);
    options.chain_depth = cli_count(arguments, "chain-depth", options.chain_depth);
    if (options.chain_depth == 0) {
        cli_misuse(arguments, "--chain-depth must be at least 1; --chains=0 shows no chains");
    }
    if (options.by != BY_FUNCTION && options.by_inclusive) {
        cli_misuse(arguments, "only functions have an inclusive cost to sort by");
    }
    if (options.by != BY_FUNCTION && options.function) {
        cli_misuse(arguments, "--function does not go with --by=%s; try --focus",
                   cli_value(arguments, "by"));
    }
    options.jit = cli_has(arguments, "jit");
    if (options.jit && (options.by != BY_FUNCTION || options.function)) {
        cli_misuse(arguments, "--jit goes with neither --by nor --function");
    }
    const char **focus = cli_values(arguments, "focus", &options.focus.count);
    const char **ignore = cli_values(arguments, "ignore", &options.ignore.count);
    options.focus.items = focus;
    options.ignore.items = ignore;

    struct profile profile;
    cli_load_part(arguments, &profile, options.by == BY_LINE);
    options.event = cli_event(arguments, &profile);
    const char *lack = lcg_top_settle(&options, &profile);
    if (lack) {
        cli_die("%s", lack);
    }
    struct output out = {.file = stdout};
    if (!lcg_report_top(&out, &profile, &options)) {
        cli_die("no %s in %s matches '%s'", lcg_wording_of(&profile)->one_row,
                arguments->operands[0], options.function);
    }
    cli_flush(&out);
    lcg_profile_free(&profile);
    free(focus);
    free(ignore);
    return STATUS_DONE;
}

static const struct flag flags[] = {
    {"event", 'e', "NAME", "the cost to show (default: the profile's first)"},
    {"sort", 0, "COST", "self (default) or inclusive"},
    {"by", 0, "GROUP", "function (default), line, file, folder, label, or a heap's type"},
    {"function", 0, "NAME", "the callers, callees and lines of one function"},
    {"jit", 0, NULL, "why LuaJIT interpreted or kept compiling, with the cures"},
    {"threshold", 0, "PERCENT", "leave out rows below this share of the total"},
    {"limit", 'n', "ROWS", "show at most this many rows; 0 for all"},
    {"chains", 0, "COUNT", "chains of callers for each function (for samples, 3)"},
    {"chain-depth", 0, "CALLERS", "the length of a chain (default: 5)"},
    {"focus", 0, "PATTERN", "keep only functions that match; may be repeated"},
    {"ignore", 0, "PATTERN", "leave out functions that match; may be repeated"},
    {"format", 0, "FORMAT", "text (default), json or markdown"},
    {0},
};

const struct command report_command = {
    .name = "report",
    .summary = "show where the cost is",
    .operands = "FILE",
    .fewest_operands = 1,
    .most_operands = 1,
    .flags = flags,
    .more_flags = cli_part_flags,
    .details = "Unless --limit or --threshold is given, a table has 20 rows, or for samples those\n"
               "that reach 1%; JSON has all.\n"
               "A pattern is a part of a function's name or file, or with * the whole of one.\n"
               "--function takes a name, FILE:LINE of a definition, or a pattern of a name.\n",
    .examples = "  lua-callgrind report callgrind.out.000001\n"
                "  lua-callgrind report --by=folder callgrind.out.000001\n"
                "  lua-callgrind report --function=Player:update callgrind.out.000001\n"
                "  lua-callgrind report --frames=312 callgrind.out.000001\n"
                "  lua-callgrind report --jit callgrind.out.000001\n"
                "  lua-callgrind report --focus='mods/*' --format=json callgrind.out.000001\n",
    .run = report,
};
