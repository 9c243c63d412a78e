/* Parses a subcommand's arguments, and reports misuse. */
#include <getopt.h>
#include <stdarg.h>
#include <stdlib.h>

#include "base/error.h"
#include "base/text.h"
#include "cli.h"
#include "process.h"
#include "scratch.h"

enum { MAX_FLAGS = 32, FIRST_FLAG = 256 };

static const char *last_words;

void cli_on_death_say(const char *sentence) {
    last_words = sentence;
}

PRINTF_LIKE(2, 0)
static _Noreturn void die(const struct command *command, const char *format, va_list values) {
    struct output message = {0};
    lcg_vprintf(&message, format, values);
    if (command) {
        lcg_printf(&message, ". Try 'lua-callgrind %s --help'.", command->name);
    }
    if (last_words) {
        lcg_printf(&message, ". %s", last_words);
    }
    cli_progress_end();
    lcg_notice("%s", message.error ? OUT_OF_MEMORY : lcg_output_text(&message));
    lcg_output_close(&message);
    fflush(NULL);
    scratch_drop();
    process_end();
    _Exit(STATUS_BAD_INPUT);
}

void cli_die(const char *format, ...) {
    va_list values;
    va_start(values, format);
    die(NULL, format, values);
}

void cli_misuse(const struct arguments *arguments, const char *format, ...) {
    va_list values;
    va_start(values, format);
    die(arguments->command, format, values);
}

static int argument_of(const struct flag *flag) {
    return !flag->value ? no_argument : *flag->value == '[' ? optional_argument : required_argument;
}

static void put_flag(struct output *out, const struct flag *flag) {
    enum { HELP_COLUMN = 30 };
    char spelling[80];
    int length =
        snprintf(spelling, sizeof spelling, "  %c%c%c --%s%s%s", flag->letter ? '-' : ' ',
                 flag->letter ? flag->letter : ' ', flag->letter ? ',' : ' ', flag->name,
                 argument_of(flag) == required_argument ? "=" : "", flag->value ? flag->value : "");
    bool fits = length < HELP_COLUMN - 1;
    lcg_printf(out, "%s%s%*s%s\n", spelling, fits ? "" : "\n", HELP_COLUMN - (fits ? length : 0),
               "", flag->help);
}

/* A command's flags, from 0 on. NULL past the last. */
static const struct flag *flag_at(const struct command *command, int index) {
    const struct flag *lists[] = {command->flags,
                                  command->more_flags ? command->more_flags() : NULL};
    for (size_t list = 0; list < COUNT_OF(lists); list++) {
        for (const struct flag *flag = lists[list]; flag && flag->name; flag++) {
            if (index-- == 0) {
                return flag;
            }
        }
    }
    return NULL;
}

static _Noreturn void show_help(const struct command *command) {
    struct output out = {.file = stdout};
    lcg_printf(&out, "usage: lua-callgrind %s [OPTIONS] %s\n\n%s\nOptions:\n", command->name,
               command->operands, command->details ? command->details : command->summary);
    for (int at = 0; flag_at(command, at); at++) {
        put_flag(&out, flag_at(command, at));
    }
    put_flag(&out, &(struct flag){"help", 'h', NULL, "show this"});
    lcg_printf(&out, "\nExamples:\n%s", command->examples);
    cli_flush(&out);
    exit(STATUS_DONE);
}

static const struct flag *flag_for(const struct command *command, int code) {
    for (int at = 0; flag_at(command, at); at++) {
        if (code == FIRST_FLAG + at || code == flag_at(command, at)->letter) {
            return flag_at(command, at);
        }
    }
    return NULL;
}

void cli_parse(struct arguments *arguments, const struct command *command, int argc, char **argv) {
    struct option options[MAX_FLAGS + 2] = {{"help", no_argument, NULL, 'h'}};
    struct output letters = {0};
    lcg_put(&letters, command->flags_come_first ? "+:h" : ":h");
    for (int at = 0; at < MAX_FLAGS && flag_at(command, at); at++) {
        const struct flag *flag = flag_at(command, at);
        options[at + 1] = (struct option){flag->name, argument_of(flag), NULL, FIRST_FLAG + at};
        if (flag->letter) {
            lcg_printf(&letters, "%c%s", flag->letter, flag->value ? ":" : "");
        }
    }
    *arguments = (struct arguments){.command = command};
    for (int code;
         (code = getopt_long(argc, argv, lcg_output_text(&letters), options, NULL)) != -1;) {
        const struct flag *flag = flag_for(command, code);
        if (code == 'h') {
            show_help(command);
        } else if (code == ':') {
            cli_misuse(arguments, "%s needs a value", argv[optind - 1]);
        } else if (!flag && optopt >= FIRST_FLAG) {
            cli_misuse(arguments, "--%s takes no value", flag_for(command, optopt)->name);
        } else if (!flag) {
            cli_misuse(arguments, "%s has no option '%s'", command->name,
                       optopt ? (char[]){'-', (char)optopt, 0} : argv[optind - 1]);
        } else if (!ARRAY_PUSH(arguments->flags, (struct given_flag){flag->name, optarg})) {
            cli_die(OUT_OF_MEMORY);
        }
    }
    lcg_output_close(&letters);
    arguments->operands = argv + optind;
    arguments->operand_count = argc - optind;
    if (arguments->operand_count < command->fewest_operands) {
        cli_misuse(arguments, "%s needs %s", command->name, command->operands);
    }
    if (command->most_operands >= 0 && arguments->operand_count > command->most_operands) {
        cli_misuse(arguments, "%s takes only %s, so '%s' is one too many", command->name,
                   command->operands, arguments->operands[command->most_operands]);
    }
}

static const struct given_flag *last_given(const struct arguments *arguments, const char *flag) {
    for (uint32_t at = arguments->flags.count; at-- > 0;) {
        if (lcg_equal(arguments->flags.items[at].name, flag)) {
            return &arguments->flags.items[at];
        }
    }
    return NULL;
}

bool cli_has(const struct arguments *arguments, const char *flag) {
    return last_given(arguments, flag) != NULL;
}

const char *cli_value(const struct arguments *arguments, const char *flag) {
    const struct given_flag *given = last_given(arguments, flag);
    return given ? given->value : NULL;
}

const char **cli_values(const struct arguments *arguments, const char *flag, uint32_t *count) {
    const char **values = lcg_array_new(arguments->flags.count, sizeof *values);
    if (!values) {
        cli_die(OUT_OF_MEMORY);
    }
    *count = 0;
    for (uint32_t at = 0; at < arguments->flags.count; at++) {
        if (lcg_equal(arguments->flags.items[at].name, flag)) {
            values[(*count)++] = arguments->flags.items[at].value;
        }
    }
    return values;
}

uint32_t cli_count(const struct arguments *arguments, const char *flag, uint32_t fallback) {
    const char *text = cli_value(arguments, flag);
    if (!text) {
        return fallback;
    }
    unsigned long long count = strtoull(text, NULL, 10);
    if (!*text || text[strspn(text, "0123456789")] || count >= NONE) {
        cli_misuse(arguments, "--%s needs a whole number, not '%s'", flag, text);
    }
    return (uint32_t)count;
}

double cli_percentage(const char *flag, const char *text) {
    char *end;
    double percent = strtod(text, &end);
    if (end == text || end != text + strspn(text, "0123456789.") || end[*end == '%']) {
        cli_die("--%s needs a percentage such as 2.5, not '%s'", flag, text);
    }
    return percent;
}
