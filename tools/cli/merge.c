/* `merge` adds profiles up, one at a time. */
#include "model/merge.h"

#include "cli.h"
#include "model/header.h"

static int merge(const struct arguments *arguments) {
    const char *path = cli_value(arguments, "output");
    struct profile sum;
    cli_format(arguments, path);
    cli_check_roots(arguments);
    cli_protect(arguments);
    lcg_profile_init(&sum);
    for (int at = 0; at < arguments->operand_count; at++) {
        struct profile part;
        struct error error;
        cli_progress("merging", (uint64_t)at, (uint64_t)arguments->operand_count);
        cli_load(&part, arguments->operands[at]);
        if (!lcg_profile_merge(&sum, &part, &error)) {
            cli_die("cannot add '%s': %s", arguments->operands[at], error.message);
        }
        lcg_profile_free(&part);
    }
    cli_progress_end();
    for (uint32_t at = 0; at < sum.warnings.count; at++) {
        lcg_notice("warning: %s", lcg_warning_text(&sum, at));
    }
    cli_write_profile(arguments, path, &sum);
    lcg_profile_free(&sum);
    return STATUS_DONE;
}

const struct command merge_command = {
    .name = "merge",
    .summary = "add up many frames, runs or workers",
    .operands = "-o FILE FILES...",
    .fewest_operands = 1,
    .most_operands = -1,
    .flags = cli_export_flags,
    .details = "Adds up profiles that have the same events. It holds one of them at a time.\n",
    .examples = "  lua-callgrind merge -o frames.out callgrind.out.*\n",
    .run = merge,
};
