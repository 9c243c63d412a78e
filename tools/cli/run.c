/*
 * `run` starts the user's Lua on the script just as the user would. A bootstrap in LUA_INIT loads
 * the module, whose side of this is src/module/whole_run.c.
 */
#include <stdlib.h>
#include <string.h>

#include "base/text.h"
#include "cli.h"
#include "os/destination.h"
#include "os/handover.h"
#include "process.h"
#include "report/formats.h"

/* The build names the folder that the modules are installed under. */
#ifndef LCG_LIBDIR
#define LCG_LIBDIR "/usr/local/lib"
#endif

/* Options of `start` that are flags of the same name: kind, name, what the value is called, help.
 */
#define START_OPTIONS(X)                                                                           \
    X(OPTION_TEXT, "mode", "MODE", "trace (default) counts exactly; sample samples CPU time")      \
    X(OPTION_NUMBER, "interval", "MS", "milliseconds between samples (default: 2)")                \
    X(OPTION_NUMBER, "depth", "FRAMES", "frames kept of each stack (default: 1000)")               \
    X(OPTION_SWITCH, "lines", NULL, "put lines in the names of sampled frames")                    \
    X(OPTION_LIST, "events", "LIST", "also record Allocated, NativeTime or both, with a comma")    \
    X(OPTION_SWITCH, "stacks", NULL, "keep whole call stacks, for flame graphs")                   \
    X(OPTION_TEXT, "format", "FORMAT", FORMAT_NAMES " (default: by the ending of FILE)")           \
    X(OPTION_SWITCH_OFF, "no-source", NULL, "leave the source out of an HTML page")                \
    X(OPTION_SWITCH, "portable", NULL, "count through Lua's public API alone, which is slower")

#define AS_FLAG(kind, name, value, help) {name, 0, value, help},
#define AS_OPTION(kind, name, value, help) {kind, name},

static const struct flag flags[] = {
    {"lua", 0, "PROGRAM", "the interpreter (default: the first Lua on the PATH)"},
    {"output", 'o', "FILE", "replace FILE (default: the next free callgrind.out.NNNNNN)"},
    {"quiet", 'q', NULL, "leave out the top list and the next command"},
    START_OPTIONS(AS_FLAG){0},
};

static const struct {
    enum option_kind kind;
    const char *name;
} start_options[] = {START_OPTIONS(AS_OPTION)};

static const char *const versions[] = {"5.1", "5.2", "5.3", "5.4", "5.5"};
static const char *const interpreters[] = {"lua",    "luajit", "lua5.5", "lua5.4",
                                           "lua5.3", "lua5.2", "lua5.1"};

/* A constant: whatever varies comes through the environment. */
static const char bootstrap[] =
    "local path = os.getenv('" HANDOVER_PREFIX "MODULE_' .. _VERSION:sub(5):gsub('%.', '_'))\n"
    "for template in package.cpath:gmatch '[^;]+' do\n"
    "  local candidate = template:gsub('%?', 'callgrind')\n"
    "  local file = not path and candidate ~= template and io.open(candidate)\n"
    "  if file then path = file:close() and candidate end\n"
    "end\n"
    "local begin, problem = nil, 'it is neither beside lua-callgrind nor on package.cpath'\n"
    "if path then begin, problem = package.loadlib(path, 'luaopen_callgrind_run') end\n"
    "if not begin then\n"
    "  io.stderr:write('lua-callgrind: cannot load " MODULE_FILE " for ', _VERSION, ': ',\n"
    "    (problem:gsub('%c', '?')), '\\n')\n"
    "  os.exit(2)\n"
    "end\n"
    "begin()\n";

static void hand_over(const char *key, struct output *value) {
    if (value->error || !lcg_handover_set(key, lcg_output_text(value))) {
        cli_die(OUT_OF_MEMORY);
    }
    lcg_output_close(value);
}

static void hand_over_text(const char *key, const char *text) {
    struct output value = {0};
    lcg_put(&value, text);
    hand_over(key, &value);
}

static void hand_over_option(enum option_kind kind, const char *name, const char *text) {
    static int count;
    char key[32];
    struct output value = {0};
    snprintf(key, sizeof key, HANDOVER_OPTION "%d", count++);
    lcg_printf(&value, "%c%s=%s", kind, name, text ? text : "");
    hand_over(key, &value);
}

/* In a build tree, in an installed tree that may have moved, and where it was installed. */
static void hand_over_module(const char *own_folder, const char *version) {
    const char *places[][3] = {
        {own_folder, "mod/", "/.libs"},
        {own_folder, "../lib/lua/", ""},
        {LCG_LIBDIR, "/lua/", ""},
    };
    char key[32];
    snprintf(key, sizeof key, "MODULE_%c_%s", version[0], version + 2);
    for (size_t at = 0; at < COUNT_OF(places) && !lcg_handover_get(key); at++) {
        struct output path = {0};
        if (places[at][0]) {
            lcg_printf(&path, "%s%s%s%s/" MODULE_FILE, places[at][0], places[at][1], version,
                       places[at][2]);
        }
        if (process_stamp(lcg_output_text(&path)).number) {
            hand_over_text(key, lcg_output_text(&path));
        }
        lcg_output_close(&path);
    }
    char *beside = own_folder && lcg_equal(version, VERSION_BESIDE) && !lcg_handover_get(key)
                       ? lcg_path_join(own_folder, MODULE_FILE)
                       : NULL;
    if (beside && process_stamp(beside).number) {
        hand_over_text(key, beside);
    }
    free(beside);
}

/* As for every command, -o is a plain name. It is tried now, before the script has done anything.
 */
static void hand_over_output(const char *output) {
    struct output pattern = {0};
    struct destination destination;
    struct error error;
    for (const char *at = output; at && *at; at++) {
        lcg_put_bytes(&pattern, *at == '%' ? "%%" : at, *at == '%' ? 2 : 1);
    }
    const char *file = output ? lcg_output_text(&pattern) : DEFAULT_FILE;
    if (!lcg_destination_open(&destination, file, 0, output != NULL, &error)) {
        cli_die("%s", error.message);
    }
    lcg_destination_free(&destination);
    if (output) {
        hand_over_option(OPTION_TEXT, "file", file);
        hand_over_option(OPTION_SWITCH, "overwrite", NULL);
    }
    lcg_output_close(&pattern);
}

static void write_nothing(struct output *out, const void *context) {
    (void)out;
    (void)context;
}

/* Returns the path of the receipt. */
static const char *prepare(const struct arguments *arguments, const char *output) {
    if (!lcg_handover_begin(bootstrap)) {
        cli_die(OUT_OF_MEMORY);
    }
    hand_over_output(output);
    for (size_t at = 0; at < COUNT_OF(start_options); at++) {
        const char *name = start_options[at].name;
        if (cli_has(arguments, name)) {
            hand_over_option(start_options[at].kind,
                             name +
                                 (start_options[at].kind == OPTION_SWITCH_OFF ? strlen("no-") : 0),
                             cli_value(arguments, name));
        }
    }
    char *own_folder = process_own_folder();
    for (size_t at = 0; at < COUNT_OF(versions); at++) {
        hand_over_module(own_folder, versions[at]);
    }
    free(own_folder);
    /* With no flags, since a --format of this command would be the profile's. */
    if (cli_style(&(struct arguments){.command = arguments->command}, stderr).colour) {
        hand_over_text(HANDOVER_COLOUR, "yes");
    }
    const char *receipt = process_scratch("receipt");
    cli_write(receipt, write_nothing, NULL);
    hand_over_text(HANDOVER_RECEIPT, receipt);
    return receipt;
}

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

static const struct format *choose_format(const struct arguments *arguments, const char *output) {
    const char *name = cli_value(arguments, "format");
    const struct format *format = name ? lcg_format_named(name) : lcg_format_of_path(output);
    if (!format) {
        cli_misuse(arguments, "--format must be " FORMAT_NAMES ", not '%s'", name);
    }
    return format;
}

/* The module would refuse them too, but with a traceback and the status of a failed script. */
static void check_events(const struct arguments *arguments) {
    for (const char *list = cli_value(arguments, "events"); list && *list;) {
        char name[32];
        int length = (int)strcspn(list, ",");
        snprintf(name, sizeof name, "%.*s", length, list);
        if (!lcg_equal_ignoring_case(name, EVENT_INSTRUCTIONS) &&
            !lcg_equal_ignoring_case(name, EVENT_ALLOCATED) &&
            !lcg_equal_ignoring_case(name, EVENT_NATIVE_TIME)) {
            cli_misuse(arguments,
                       "--events takes " EVENT_ALLOCATED " and " EVENT_NATIVE_TIME ", not '%.*s'",
                       length, list);
        }
        list += length + (list[length] == ',');
    }
}

static void check_mode(const struct arguments *arguments, const struct format *format) {
    static const char *const of_tracer[] = {"events", "portable", NULL};
    static const char *const of_sampler[] = {"interval", "lines", NULL};
    const char *mode = cli_value(arguments, "mode");
    bool sampling = mode && lcg_equal_ignoring_case(mode, "sample");
    if (mode && !sampling && !lcg_equal_ignoring_case(mode, "trace")) {
        cli_misuse(arguments, "--mode must be trace or sample, not '%s'", mode);
    }
    for (const char *const *stray = sampling ? of_tracer : of_sampler; *stray; stray++) {
        if (cli_has(arguments, *stray)) {
            cli_misuse(arguments, "--%s needs --mode=%s", *stray, sampling ? "trace" : "sample");
        }
    }
    if (format->needs_samples && !sampling) {
        cli_misuse(arguments, "--format=%s needs --mode=sample", format->name);
    }
}

static void check_range(const struct arguments *arguments, const char *flag, const char *digits,
                        double least, double most, const char *what) {
    const char *text = cli_value(arguments, flag);
    char *end = NULL;
    double value = text ? strtod(text, &end) : 0;
    if (text && (*end || text[strspn(text, digits)] || value < least || value > most)) {
        cli_misuse(arguments, "--%s must be %s from %g to %g, not '%s'", flag, what, least, most,
                   text);
    }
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

static void show_summary(const char *path, const char *top_list, const struct format *format) {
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

static bool is_still(const char *path, struct file_stamp before) {
    struct file_stamp now = process_stamp(path);
    return before.number && memcmp(&now, &before, sizeof now) == 0;
}

/* A later step must not take the last run's profile for this one's. */
static void remove_stale(const char *output, struct file_stamp before) {
    enum file_kind kind;
    if (is_still(output, before) && lcg_file_kind(output, &kind) == 0 && kind == FILE_REGULAR) {
        char *target = lcg_follow_links(output);
        lcg_remove_file(target ? target : output);
        free(target);
        lcg_notice(is_still(output, before) ? "'%s' is from an earlier run"
                                            : "removed '%s', which was from an earlier run",
                   output);
    }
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
    const struct format *format = choose_format(arguments, output);
    check_events(arguments);
    check_mode(arguments, format);
    check_range(arguments, "interval", "0123456789.", 0.1, 60000, "milliseconds");
    check_range(arguments, "depth", "0123456789", 1, 100000, "a whole number");
    struct file_stamp before = process_stamp(output ? output : "");
    if (is_still(arguments->operands[0], before)) {
        cli_die("'%s' is the script itself: give -o another file", output);
    }
    const char *receipt_path = prepare(arguments, output);
    struct ending ending = run_lua(lua, arguments);

    struct output receipt = {0};
    lcg_read_file(receipt_path, SIZE_MAX, &receipt);
    const char *path = lcg_output_text(&receipt);
    if (receipt.error || strlen(path) >= receipt.length) {
        explain_no_profile(lua, ending);
        remove_stale(output ? output : "", before);
        ending.status = ending.status ? ending.status : STATUS_BAD_INPUT;
    } else if (!cli_has(arguments, "quiet")) {
        show_summary(path, path + strlen(path) + 1, format);
    }
    lcg_output_close(&receipt);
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
    .details =
        "Everything after SCRIPT goes to the script, which keeps its stdin, stdout and exit\n"
        "status. The profile is kept when the script fails, exits or is interrupted.\n",
    .examples = "  lua-callgrind run main.lua input.txt\n"
                "  lua-callgrind run --lua=luajit -o before.out main.lua\n"
                "  lua-callgrind run --mode=sample --lua=luajit main.lua\n"
                "  lua-callgrind run --events=Allocated,NativeTime --stacks main.lua\n",
    .run = run,
};
