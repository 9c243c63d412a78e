/* Finds the script, and takes its interpreter from --lua, its #! line or the PATH. */
#include "run_words.h"

#include <stdlib.h>

#include "base/text.h"
#include "process.h"

#define BLANKS " \t\r\n"

static ARRAY(char *) words;

static void add(char *word) {
    if (!ARRAY_PUSH(words, word)) {
        cli_die(OUT_OF_MEMORY);
    }
}

static void add_split(char *line) {
    for (char *word = strtok(line, BLANKS); word; word = strtok(NULL, BLANKS)) {
        add(word);
    }
}

static bool exists(const char *program) {
    return lcg_base_name(program) == program ? process_can_find(program)
                                             : process_stamp(program).number != 0;
}

/* A pipe is left alone, since reading it would take the script away. */
static void add_shebang(const char *script) {
    static char line[256];
    FILE *file;
    if (process_stamp(script).number && lcg_open_to_read(script, &file) == 0) {
        if (fgets(line, sizeof line, file) && lcg_starts_with(line, "#!")) {
            add_split(line + 2);
        }
        fclose(file);
    }
}

/* The place of the program among the words, which may come after env, its flags and variables. */
static uint32_t program_at(void) {
    uint32_t at = words.count > 0 && lcg_equal(lcg_base_name(words.items[0]), "env");
    for (; at > 0 && at < words.count && (*words.items[at] == '-' || strchr(words.items[at], '='));
         at++) {
    }
    return at;
}

static bool is_shell(const char *program) {
    static const char *const shells[] = {"sh", "bash", "dash", "zsh", "ksh"};
    bool found = false;
    for (size_t at = 0; at < COUNT_OF(shells); at++) {
        found |= lcg_equal(lcg_base_name(program), shells[at]);
    }
    return found;
}

/* Without its -S, since the words are split already. */
static void drop_needless_env(uint32_t program) {
    bool sets_variables = false;
    for (uint32_t at = 1; at < program; at++) {
        sets_variables |= !lcg_equal(words.items[at], "-S");
    }
    if (!sets_variables) {
        words.count -= program;
        memmove((void *)words.items, (void *)(words.items + program), words.count * sizeof(char *));
    }
}

static void add_first_lua(void) {
    static const char *const names[] = {"lua",    "luajit", "lua5.5", "lua5.4",
                                        "lua5.3", "lua5.2", "lua5.1"};
    for (size_t at = 0; at < COUNT_OF(names); at++) {
        if (process_can_find(names[at])) {
            add((char *)names[at]);
            return;
        }
    }
    cli_die("found no Lua on the PATH: name one with --lua=PROGRAM");
}

static void add_interpreter(char *given, const char *script) {
    add_shebang(script);
    uint32_t program = program_at();
    bool is_named = program < words.count && exists(words.items[program]);
    if (given && is_named && is_shell(words.items[program])) {
        cli_die("'%s' is a shell script, which starts a Lua of its own choice: leave out --lua",
                script);
    }
    if (!given && is_named) {
        drop_needless_env(program);
        return;
    }
    words.count = 0;
    if (!given) {
        add_first_lua();
    } else if (exists(given) || !given[strspn(given, BLANKS)]) {
        add(given);
    } else {
        add_split(given);
    }
}

char **run_words(const struct arguments *arguments) {
    char *script = arguments->operands[0];
    if (lcg_base_name(script) == script && !lcg_file_exists(script) && process_can_find(script)) {
        char *found = process_find(script);
        script = found ? found : script;
    }
    add_interpreter((char *)cli_value(arguments, "lua"), script);
    add(script);
    for (int at = 1; at <= arguments->operand_count; at++) {
        add(arguments->operands[at]);
    }
    cli_protect_input(cli_value(arguments, "output"), script, "the script itself");
    if (lcg_base_name(words.items[0]) != words.items[0]) {
        cli_protect_input(cli_value(arguments, "output"), words.items[0], "the interpreter");
    }
    return words.items;
}
