/* Keeps -o from replacing what the user cannot make again. */
#include <stdlib.h>
#include <string.h>

#include "cli.h"
#include "model/header.h"
#include "process.h"
#include "report/formats.h"
#include "source/kind.h"

/* So much of a file tells what it is. */
enum { START_SIZE = 1 << 20 };

/* Whether each line ends in a count, as `local n = 1` also does. */
static bool has_counts(const char *text) {
    bool has_line = false;
    for (const char *end; (end = strchr(text, '\n')); text = end + 1) {
        const char *count = end;
        for (; count > text && count[-1] >= '0' && count[-1] <= '9'; count--) {
        }
        if (count == end || count == text || count[-1] != ' ') {
            return false;
        }
        has_line = true;
    }
    return has_line;
}

/* Folded stacks have no signature, so they must be no Lua, and under Lua's ending show a stack. */
static bool is_source(const char *text, bool is_cut, bool has_ending) {
    if (lcg_has_signature(text)) {
        return false;
    }
    if (lcg_is_lua(text, is_cut)) {
        return true;
    }
    bool is_folded = has_counts(text) && (!has_ending || *text == '(' || strchr(text, ';'));
    return !is_folded && (has_ending || lcg_resembles_lua(text));
}

static void refuse_source(const char *path) {
    char *text = calloc(START_SIZE + 1, 1), *target = lcg_follow_links(path);
    if (!text || !target) {
        cli_die(OUT_OF_MEMORY);
    }
    FILE *file;
    bool is_cut = false;
    if (lcg_open_to_read(path, &file) == 0) {
        is_cut = fread(text, 1, START_SIZE, file) == START_SIZE;
        fclose(file);
    }
    /* Half a line could end in half a token. */
    if (is_cut && strchr(text, '\n')) {
        strrchr(text, '\n')[1] = '\0';
    }
    bool is_lua = is_source(text, is_cut, lcg_has_lua_ending(path) || lcg_has_lua_ending(target));
    bool is_script = lcg_starts_with(text, "#!");
    free(target);
    free(text);
    if (is_lua || is_script) {
        cli_die("'%s' is %s: give -o another file", path, is_lua ? "Lua source" : "a script");
    }
}

static struct file_stamp stamp_of(const char *path, FILE *stream) {
    return lcg_equal(path, "-") ? process_stream_stamp(stream) : process_stamp(path);
}

void cli_protect_input(const char *output, const char *input, const char *what) {
    if (output && process_is_same_file(stamp_of(output, stdout), stamp_of(input, stdin))) {
        cli_die("'%s' is %s: give -o another file", lcg_equal(output, "-") ? "stdout" : output,
                what);
    }
}

void cli_protect_content(const char *output) {
    enum file_kind kind;
    if (!output || lcg_equal(output, "-") || !process_stamp(output).number ||
        lcg_file_kind(output, &kind) != 0 || kind != FILE_REGULAR) {
        return;
    }
    refuse_source(output);
    int error = lcg_check_writable(output);
    if (error) {
        cli_die("cannot write '%s': %s", output, strerror(error));
    }
}

void cli_protect_sources(const struct arguments *arguments, const struct profile *profile) {
    const char *output = cli_value(arguments, "output");
    const char *folders[] = {cli_value(arguments, "root"), lcg_profile_note(profile, NOTE_ROOT),
                             "."};
    struct file_stamp stamp = stamp_of(output, stdout);
    bool *seen = lcg_array_new(profile->strings.all.count, sizeof *seen);
    if (!seen) {
        cli_die(OUT_OF_MEMORY);
    }
    bool is_named = false;
    for (uint32_t id = 0; stamp.number && id < profile->functions.count; id++) {
        uint32_t file = profile->functions.items[id].file;
        for (size_t at = 0; !seen[file] && at < COUNT_OF(folders); at++) {
            char *path = folders[at] ? lcg_path_join(folders[at], lcg_text(profile, file)) : NULL;
            is_named |= path && process_is_same_file(stamp, process_stamp(path));
            free(path);
        }
        seen[file] = true;
    }
    free(seen);
    if (is_named) {
        cli_die("'%s' is a source file of the profile: give -o another file", output);
    }
}

void cli_protect(const struct arguments *arguments) {
    const char *output = cli_value(arguments, "output");
    for (int at = 0; at < arguments->operand_count; at++) {
        cli_protect_input(output, arguments->operands[at], "one of the inputs");
    }
    cli_protect_content(output);
}

/* Any argument may name a file that the script reads, also as in --input=FILE or -iFILE. */
void cli_protect_program(const struct arguments *arguments) {
    const char *output = cli_value(arguments, "output");
    cli_protect_input(output, arguments->operands[0], "the script itself");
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
