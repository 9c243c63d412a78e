/* `run` starts the user's Lua on the script just as the user would. */
#include <stdlib.h>
#include <string.h>

#include "base/text.h"
#include "cli.h"
#include "process.h"
#include "report/formats.h"
#include "report/page.h"
#include "run_handover.h"
#include "scratch.h"
#include "start_flags.h"

static const struct flag flags[] = {
    {"lua", 0, "PROGRAM", "the interpreter (default: the first Lua on the PATH)"},
    {"output", 'o', "FILE", "replace FILE (default: the next free callgrind.out.NNNNNN)"},
    {"quiet", 'q', NULL, "leave out the top list, the next command and a page's count of files"},
    {0},
};

static const char *const interpreters[] = {"lua",    "luajit", "lua5.5", "lua5.4",
                                           "lua5.3", "lua5.2", "lua5.1"};

static const char *choose_lua(const struct arguments *arguments) {
    const char *lua = cli_value(arguments, "lua");
    for (size_t at = 0; !lua && at < COUNT_OF(interpreters); at++) {
        lua = process_can_find(interpreters[at]) ? interpreters[at] : NULL;
    }
    if (!lua) {
        cli_die("found no Lua on the PATH: name one with --lua=PROGRAM");
    }
    return lua;
}

static struct ending run_lua(const char *lua, const struct arguments *arguments) {
    struct ending ending;
    size_t count = (size_t)arguments->operand_count;
    char **argv = calloc(count + 2, sizeof *argv);
    if (!argv) {
        cli_die(OUT_OF_MEMORY);
    }
    argv[0] = (char *)lua;
    memcpy((void *)(argv + 1), (void *)arguments->operands, count * sizeof *argv);
    int error = process_run(argv, NULL, &ending);
    free((void *)argv);
    if (error) {
        lcg_notice("cannot start '%s': %s", lua, strerror(error));
        return (struct ending){.status = STATUS_BAD_INPUT};
    }
    return ending;
}

/* What reads each format: the words before and after the file's name. */
static const char *const next_commands[][3] = {
    {"callgrind", "lua-callgrind report ", ""},
    {"folded", "flamegraph.pl ", " >flame.svg"},
    {"samples", "less ", ""},
    {"html", OPEN_COMMAND " ", ""},
    {"speedscope", "npx speedscope ", ""},
    {"pprof", "go tool pprof -top ", ""},
};

static void show_summary(const struct arguments *arguments, const char *path, const char *top_list,
                         const struct format *format) {
    struct output out = {.file = stderr};
    enum file_kind kind;
    bool is_file = lcg_file_kind(path, &kind) == 0 && kind == FILE_REGULAR;
    struct source_count count;
    if (is_file && format == lcg_format_named("html") && lcg_read_source_count(path, &count)) {
        cli_tell_source_count(arguments, count);
    }
    lcg_printf(&out, "\n%s", top_list);
    for (size_t at = 0; is_file && at < COUNT_OF(next_commands); at++) {
        if (lcg_equal(format->name, next_commands[at][0])) {
            lcg_printf(&out, "\nNext: %s", next_commands[at][1]);
            process_put_shell_word(&out, path);
            lcg_printf(&out, "%s\n", next_commands[at][2]);
        }
    }
    lcg_output_close(&out);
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

/* Any argument may name a file that the script reads, also as in --input=FILE or -iFILE. */
static void protect(const struct arguments *arguments, const char *lua, const char *output) {
    cli_protect_input(output, arguments->operands[0], "the script itself");
    if (lcg_base_name(lua) != lua) {
        cli_protect_input(output, lua, "the interpreter");
    }
    cli_protect_input(output, "-", "the script's standard input");
    for (int at = 1; at < arguments->operand_count; at++) {
        const char *word = arguments->operands[at], *equals = strchr(word, '=');
        bool is_short_flag = word[0] == '-' && word[1] && word[1] != '-';
        const char *paths[] = {word, equals ? equals + 1 : "", is_short_flag ? word + 2 : ""};
        for (size_t which = 0; which < COUNT_OF(paths); which++) {
            cli_protect_input(output, paths[which], "one of the script's arguments");
        }
    }
    cli_protect_content(output);
}

static void explain_no_profile(const char *lua, struct ending ending) {
    if (ending.signal) {
        lcg_notice("no profile was written: '%s' was ended by signal %d (%s)", lua, ending.signal,
                   process_signal_name(ending.signal));
    } else if (ending.status) {
        lcg_notice("no profile was written");
    } else {
        lcg_notice("no profile was written. That needs a writable file, and a '%s' that honours "
                   "LUA_INIT and ends through exit.",
                   lua);
    }
}

static int run(const struct arguments *arguments) {
    const char *lua = choose_lua(arguments), *output = cli_value(arguments, "output");
    output = output && lcg_equal(output, "-") ? "/dev/stdout" : output;
    const struct format *format = cli_start_options(arguments, output).format;
    struct file_stamp before = process_stamp(output ? output : "");
    protect(arguments, lua, cli_value(arguments, "output"));
    const char *receipt_path = run_hand_over(arguments, output);
    struct ending ending = run_lua(lua, arguments);

    struct output receipt = {0};
    lcg_read_file(receipt_path, SIZE_MAX, &receipt);
    const char *path = lcg_output_text(&receipt);
    bool is_written = !receipt.error && strlen(path) < receipt.length;
    if (!is_written) {
        explain_no_profile(lua, ending);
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
        "Everything after SCRIPT goes to the script, which keeps its stdin, stdout and exit\n"
        "status. The profile is kept when the script fails, exits or is interrupted.\n"
        "-o refuses Lua source and the script's inputs. If no profile is written, an older\n"
        "FILE stays as it was, and the status is not 0.\n",
    .examples = "  lua-callgrind run main.lua input.txt\n"
                "  lua-callgrind run --lua=luajit -o before.out main.lua\n"
                "  lua-callgrind run --mode=sample --lua=luajit main.lua\n"
                "  lua-callgrind run --events=Allocated,NativeTime --stacks main.lua\n",
    .run = run,
};
