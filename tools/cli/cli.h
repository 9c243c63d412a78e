/* What the subcommands share. One table of commands drives parsing and --help. */
#ifndef LCG_CLI_CLI_H
#define LCG_CLI_CLI_H

#include "format/format.h"
#include "os/file.h"
#include "report/formats.h"
#include "report/sheet.h"

enum status { STATUS_DONE, STATUS_LIMIT_EXCEEDED, STATUS_BAD_INPUT };

struct flag {
    const char *name; /* without the dashes; NULL ends a list */
    char letter;      /* or 0 */
    const char *
        value; /* what --help calls its value, or NULL if it takes none; "[=X]" if it is optional */
    const char *help;
};

struct given_flag {
    const char *name, *value;
};

struct arguments {
    const struct command *command;
    ARRAY(struct given_flag) flags; /* in the order given */
    char **operands;                /* ends in NULL */
    int operand_count;
};

struct command {
    const char *name, *summary;
    const char *operands;               /* as --help shows them */
    int fewest_operands, most_operands; /* -1 for no limit */
    bool flags_come_first;              /* whatever follows the first operand is an operand */
    const struct flag *flags;
    const struct flag *(*more_flags)(void); /* those that are made from a table, or NULL */
    const char *details, *examples;         /* whole lines of text for --help */
    int (*run)(const struct arguments *arguments);
};

extern const struct command run_command, exec_command, control_command, report_command,
    annotate_command, diff_command, merge_command, convert_command, view_command;

/* arguments.c */

/* Ends the program on bad usage, and after --help. */
void cli_parse(struct arguments *arguments, const struct command *command, int argc, char **argv);

bool cli_has(const struct arguments *arguments, const char *flag);

/* The last value given, or NULL. */
const char *cli_value(const struct arguments *arguments, const char *flag);

/* Every value of a flag, in order. The caller frees the list. */
const char **cli_values(const struct arguments *arguments, const char *flag, uint32_t *count);

/* These end the program on a bad value. A percentage is not negative, and may end in "%". */
uint32_t cli_count(const struct arguments *arguments, const char *flag, uint32_t fallback);
double cli_percentage(const char *flag, const char *text);

/* Prints one line with control characters escaped, and ends with STATUS_BAD_INPUT. */
_Noreturn void cli_die(const char *format, ...) PRINTF_LIKE(1, 2);

/* Any later end of that kind adds this sentence. NULL takes it back. */
void cli_on_death_say(const char *sentence);

/* The same as cli_die, and points to the command's --help. */
_Noreturn void cli_misuse(const struct arguments *arguments, const char *format, ...)
    PRINTF_LIKE(2, 3);

/* input.c */

/* Fills a new profile from a file in any format that we read; "-" is stdin. Ends on failure. */
void cli_load(struct profile *profile, const char *path);

/* The event that --event names, or the first. Ends the program if there is no such event. */
uint32_t cli_event(const struct arguments *arguments, const struct profile *profile);

bool cli_is_folder(const char *path);

/* Ends the program if a --root is no folder, as the source would quietly come from elsewhere. */
void cli_check_roots(const struct arguments *arguments);

/* part.c */

const struct flag *cli_part_flags(void);

/* Like cli_load, for the part of the first operand that those flags choose. */
void cli_load_part(const struct arguments *arguments, struct profile *profile, bool needs_lines);

/* output.c */

/* From --format (text, json, markdown), with colour if `stream` is a terminal that wants it. */
struct style cli_style(const struct arguments *arguments, FILE *stream);

/* Flushes an output to stdout. Ends the program if that fails. */
void cli_flush(struct output *out);

/* Ends the program unless a file of that pattern could be written now. */
void cli_try_destination(const char *pattern, bool overwrite);

/* Replaces a file in one step; "-" is stdout. Ends the program on failure. */
void cli_write(const char *path, file_writer *writer, const void *context);

#define QUIET_HELP "do not say how many source files a page holds"

/* -o, --to, and the choices of struct export. */
extern const struct flag cli_export_flags[];

/* The format that --to or else the path's ending names. Ends the program if the path is NULL. */
const struct format *cli_format(const struct arguments *arguments, const char *path);

struct export cli_export(const struct arguments *arguments, const struct profile *profile,
                         uint32_t event);

/* Says what went into a page, unless --quiet is given. */
void cli_tell_source_count(const struct arguments *arguments, struct source_count count);

/* Like cli_write, for a profile in that format. */
void cli_write_profile(const struct arguments *arguments, const char *path,
                       const struct profile *profile);

/* Shows progress on a terminal, once work has taken a while. `all` is 0 if it is unknown. */
void cli_progress(const char *task, uint64_t done, uint64_t all);
void cli_progress_end(void);

/* protect.c. These end the program unless -o may be replaced. `output` may be NULL. */

/* For a command whose operands are its inputs. */
void cli_protect(const struct arguments *arguments);

/* For a command whose operands are a program and its arguments. */
void cli_protect_program(const struct arguments *arguments);

/* Refuses the same file as `input`, under any name; "-" is stdin. `what` is for the message. */
void cli_protect_input(const char *output, const char *input, const char *what);

/* Refuses a file that the profile has functions from, such as a template. -o must be given. */
void cli_protect_sources(const struct arguments *arguments, const struct profile *profile);

/* Refuses Lua source, other scripts, and a file that is read-only. */
void cli_protect_content(const char *output);

#endif
