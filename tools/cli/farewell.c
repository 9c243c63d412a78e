/* Prints the top list and the next command. */
#include "farewell.h"

#include "base/text.h"
#include "process.h"

/* What reads each format: the words before and after the file's name. */
static const char *const next_commands[][3] = {
    {"callgrind", "lua-callgrind report ", ""},
    {"folded", "flamegraph.pl ", " >flame.svg"},
    {"samples", "less ", ""},
    {"html", OPEN_COMMAND " ", ""},
    {"speedscope", "npx speedscope ", ""},
    {"pprof", "go tool pprof -top ", ""},
};

/* With no flags, since a --format of these commands is the profile's. */
bool cli_farewell_has_colour(void) {
    return cli_style(&(struct arguments){0}, stderr).colour;
}

void cli_say_farewell(const char *path, const char *top_list, const struct format *format) {
    struct output out = {.file = stderr};
    enum file_kind kind;
    bool is_file = lcg_file_kind(path, &kind) == 0 && kind == FILE_REGULAR;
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
