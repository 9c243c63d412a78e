/* `convert` writes a profile in another format. */
#include "cli.h"
#include "report/formats.h"

const struct flag cli_export_flags[] = {
    {"output", 'o', "FILE", "the file to write; never an input or Lua source; - is stdout"},
    {"to", 0, "FORMAT", FORMAT_NAMES},
    {"event", 'e', "NAME", "the one to write or show first (default: the first)"},
    {"no-source", 0, NULL, NO_SOURCE_HELP},
    {"root", 0, "FOLDER", "where the source is; a page may hold any file in it"},
    {"quiet", 'q', NULL, QUIET_HELP},
    {0},
};

static int convert(const struct arguments *arguments) {
    const char *path = cli_value(arguments, "output");
    struct profile profile;
    const struct format *format = cli_format(arguments, path);
    cli_check_roots(arguments);
    cli_protect(arguments);
    cli_load_part(arguments, &profile, !format->needs_stacks);
    cli_write_profile(arguments, path, &profile);
    lcg_profile_free(&profile);
    return STATUS_DONE;
}

const struct command convert_command = {
    .name = "convert",
    .summary = "write a profile in another format",
    .operands = "-o FILE FILE",
    .fewest_operands = 1,
    .most_operands = 1,
    .flags = cli_export_flags,
    .more_flags = cli_part_flags,
    .details = "Writes a profile in the format that --to names, or else the output's ending.\n"
               "What the input cannot truly give, such as stacks from calls alone, is refused.\n",
    .examples = "  lua-callgrind convert -o callgrind.out.perf perf.folded\n"
                "  lua-callgrind convert --to=folded -o - draw.out | flamegraph.pl >draw.svg\n",
    .run = convert,
};
