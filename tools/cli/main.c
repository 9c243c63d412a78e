/* lua-callgrind: the command line. */
#include <stdlib.h>

#include "base/text.h"
#include "base/version.h"
#include "cli.h"
#include "os/draft.h"
#include "process.h"
#include "scratch.h"

static const struct command *const commands[] = {
    &run_command,  &exec_command,  &control_command, &report_command, &annotate_command,
    &diff_command, &merge_command, &convert_command, &view_command,
};

static void put_usage(struct output *out) {
    lcg_put(out,
            "usage: lua-callgrind COMMAND [OPTIONS] ...\n\n"
            "Profiles Lua programs, and reads, compares and converts profiles.\n\nCommands:\n");
    for (size_t at = 0; at < COUNT_OF(commands); at++) {
        lcg_printf(out, "  %-9s %s\n", commands[at]->name, commands[at]->summary);
    }
    lcg_put(out, "\nOptions:\n"
                 "  -h, --help     show this; after a command, show its options\n"
                 "      --version  show the version\n\n"
                 "Examples:\n"
                 "  lua-callgrind run -o before.out game.lua\n"
                 "  lua-callgrind report before.out\n"
                 "  lua-callgrind diff before.out after.out --fail-above=2\n\n"
                 "Exit status: 0 done, 1 a limit was exceeded, 2 bad usage or unreadable input.\n");
}

static int run_command_named(const char *name, int argc, char **argv) {
    for (size_t at = 0; at < COUNT_OF(commands); at++) {
        if (lcg_equal(name, commands[at]->name)) {
            static struct arguments arguments;
            cli_parse(&arguments, commands[at], argc, argv);
            return commands[at]->run(&arguments);
        }
    }
    cli_die("there is no %s '%s'. Try 'lua-callgrind --help'.", *name == '-' ? "option" : "command",
            name);
}

static void clean_up(void) {
    lcg_remove_drafts();
    scratch_remove();
}

int main(int argc, char **argv) {
    argv = process_begin(&argc, argv);
    process_on_fatal_signal(clean_up);
    struct output out = {.file = argc > 1 ? stdout : stderr};
    bool asks_help = argc > 1 && lcg_equal(argv[1], "help");
    if (asks_help && argc > 2) {
        return run_command_named(argv[2], 2, (char *[]){argv[2], "--help", NULL});
    }
    if (argc < 2 || asks_help || lcg_equal(argv[1], "--help") || lcg_equal(argv[1], "-h")) {
        put_usage(&out);
    } else if (lcg_equal(argv[1], "--version")) {
        lcg_put(&out, "lua-callgrind " LCG_VERSION "\n");
    } else {
        return run_command_named(argv[1], argc - 1, argv + 1);
    }
    cli_flush(&out);
    return argc > 1 ? STATUS_DONE : STATUS_BAD_INPUT;
}
