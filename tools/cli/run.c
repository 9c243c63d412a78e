/* `run` starts the user's Lua on the script just as the user would. */
#include <stdlib.h>
#include <string.h>

#include "base/text.h"
#include "cli.h"
#include "farewell.h"
#include "hand_over.h"
#include "process.h"
#include "report/formats.h"
#include "report/page.h"
#include "run_words.h"
#include "scratch.h"
#include "start_flags.h"

static const struct flag flags[] = {
    {"lua", 0, "PROGRAM",
     "the interpreter and its flags (default: the #! line's, or the first Lua)"},
    {"output", 'o', "FILE", "replace FILE (default: the next free callgrind.out.NNNNNN)"},
    {"quiet", 'q', NULL, "leave out the top list, the next command and a page's count of files"},
    {0},
};

static struct ending run_lua(char **words) {
    struct ending ending;
    int error = process_run(words, NULL, &ending);
    if (error) {
        lcg_notice("cannot start '%s': %s", words[0], strerror(error));
        return (struct ending){.status = STATUS_BAD_INPUT};
    }
    return ending;
}

static void show_summary(const struct arguments *arguments, const char *path, const char *top_list,
                         const struct format *format) {
    enum file_kind kind;
    struct source_count count;
    if (lcg_file_kind(path, &kind) == 0 && kind == FILE_REGULAR &&
        format == lcg_format_named("html") && lcg_read_source_count(path, &count)) {
        cli_tell_source_count(arguments, count);
    }
    cli_say_farewell(path, top_list, format);
}

static bool is_still(const char *path, struct file_stamp before) {
    struct file_stamp now = process_stamp(path);
    return before.number && memcmp(&now, &before, sizeof now) == 0;
}

/* `written` is the profile's path, or NULL. A forked child's profile goes to another file. */
static bool is_old(const char *output, struct file_stamp before, const char *written) {
    enum file_kind kind;
    return output && is_still(output, before) &&
           !(written && process_is_same_file(before, process_stamp(written))) &&
           lcg_file_kind(output, &kind) == 0 && kind == FILE_REGULAR;
}

static void explain_no_profile(const char *lua, struct ending ending) {
    if (ending.signal) {
        lcg_notice("no profile was written: '%s' was ended by signal %d (%s)", lua, ending.signal,
                   process_signal_name(ending.signal));
    } else if (ending.status) {
        lcg_notice("no profile was written");
    } else {
        lcg_notice("no profile was written. That needs a writable file, and a '%s' that honours "
                   "LUA_INIT and ends through exit. For other programs, try 'lua-callgrind exec'.",
                   lua);
    }
}

static int run(const struct arguments *arguments) {
    const char *output = cli_value(arguments, "output");
    output = output && lcg_equal(output, "-") ? "/dev/stdout" : output;
    const struct format *format = cli_start_options(arguments, output).format;
    struct file_stamp before = process_stamp(output ? output : "");
    char **words = run_words(arguments);
    cli_protect_program(arguments);
    const char *receipt_path = cli_hand_over_to_run(arguments, output);
    struct ending ending = run_lua(words);

    struct output receipt = {0};
    lcg_read_file(receipt_path, SIZE_MAX, &receipt);
    const char *path = lcg_output_text(&receipt);
    bool is_written = !receipt.error && strlen(path) < receipt.length;
    if (!is_written) {
        explain_no_profile(words[0], ending);
    } else if (!cli_has(arguments, "quiet")) {
        show_summary(arguments, path, path + strlen(path) + 1, format);
    }
    /* A later step must not take the last run's profile for this one's. */
    bool output_is_old = is_old(output, before, is_written ? path : NULL);
    if (output_is_old) {
        lcg_notice("'%s' is old: it is from an earlier run, and was left as it was", output);
    }
    if ((!is_written || output_is_old) && !ending.status) {
        ending.status = STATUS_BAD_INPUT;
    }
    lcg_output_close(&receipt);
    scratch_drop();
    return process_end_as(ending);
}

const struct command run_command = {
    .name = "run",
    .summary = "profile an unchanged script",
    .operands = "SCRIPT [ARGS...]",
    .fewest_operands = 1,
    .most_operands = -1,
    .flags_come_first = true,
    .flags = flags,
    .more_flags = cli_start_flags,
    .details =
        "SCRIPT may be on the PATH, and may be a shell script that starts Lua.\n"
        "Everything after SCRIPT goes to the script, which keeps its stdin, stdout and exit\n"
        "status. The profile is kept when the script fails, exits or is interrupted.\n"
        "-o refuses Lua source and the script's inputs. If no profile is written, an older\n"
        "FILE stays as it was, and the status is not 0.\n",
    .examples = "  lua-callgrind run main.lua input.txt\n"
                "  lua-callgrind run --lua=luajit -o before.out main.lua\n"
                "  lua-callgrind run busted\n"
                "  lua-callgrind run --mode=sample --lua=luajit main.lua\n"
                "  lua-callgrind run --events=Allocated,NativeTime --stacks main.lua\n",
    .run = run,
};
