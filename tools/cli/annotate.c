/* `annotate` shows source with the cost of each line. */
#include "report/annotate.h"

#include <stdlib.h>

#include "cli.h"
#include "model/heap_paths.h"

enum { CONTEXT_LINES = 3, HEAP_THRESHOLD = 1 };

static int annotate(const struct arguments *arguments) {
    const char *threshold = cli_value(arguments, "threshold");
    uint32_t source_count = (uint32_t)arguments->operand_count - 1;
    struct annotate_options options = {
        .colour = cli_style(arguments, stdout).colour,
        .sources = {(const char *const *)arguments->operands + 1, source_count},
        .context =
            cli_count(arguments, "context", source_count && !threshold ? NONE : CONTEXT_LINES),
        .threshold = threshold ? cli_percentage("threshold", threshold) : 0,
    };
    const char **roots = cli_values(arguments, "root", &options.roots.count);
    options.roots.items = roots;
    cli_check_roots(arguments);

    struct profile profile;
    cli_load_part(arguments, &profile, true);
    options.event = cli_event(arguments, &profile);
    if (lcg_is_heap(&profile) && source_count > 0) {
        cli_die("%s is a heap profile, which has paths and no source", arguments->operands[0]);
    }
    options.threshold = lcg_is_heap(&profile) && !threshold ? HEAP_THRESHOLD : options.threshold;
    struct output out = {.file = stdout};
    const char *lacking = lcg_annotate(&out, &profile, &options);
    if (lacking) {
        cli_die("%s has nothing from '%s'; 'report --by=file' lists its files",
                arguments->operands[0], lacking);
    }
    cli_flush(&out);
    lcg_profile_free(&profile);
    free(roots);
    return STATUS_DONE;
}

static const struct flag flags[] = {
    {"root", 0, "FOLDER", "look for source here first; may be repeated"},
    {"event", 'e', "NAME", "the cost to show (default: the profile's first)"},
    {"context", 0, "LINES", "lines to show around each line that ran (default 3)"},
    {"threshold", 0, "PERCENT", "leave out lines below this share of the total"},
    {0},
};

const struct command annotate_command = {
    .name = "annotate",
    .summary = "show source with the cost of each line",
    .operands = "FILE [SOURCE...]",
    .fewest_operands = 1,
    .most_operands = -1,
    .flags = flags,
    .more_flags = cli_part_flags,
    .details = "Without SOURCE, shows what ran of every file, dearest file first. A SOURCE is\n"
               "shown whole unless --context or --threshold is given. Source is looked for in\n"
               "each --root, in the folder that the profile records, and in the working folder.\n"
               "A heap profile is shown as a tree of the paths that hold 1% or more.\n",
    .examples = "  lua-callgrind annotate callgrind.out.000001 main.lua\n"
                "  lua-callgrind annotate --threshold=1 --root=../game callgrind.out.000001\n",
    .run = annotate,
};
