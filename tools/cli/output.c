/* Writes to the terminal and to the files that the user names. */
#include <stdlib.h>

#include "base/text.h"
#include "cli.h"
#include "os/destination.h"
#include "os/draft.h"
#include "os/system.h"
#include "process.h"
#include "report/formats.h"

static bool is_capable_terminal(FILE *stream) {
    const char *kind = getenv("TERM");
    return process_shows_escapes(stream) && !(kind && lcg_equal(kind, "dumb"));
}

struct style cli_style(const struct arguments *arguments, FILE *stream) {
    const char *format = cli_value(arguments, "format"), *no_colour = getenv("NO_COLOR");
    cli_progress_end();
    if (!format || lcg_equal(format, "text")) {
        return (struct style){NOTATION_TEXT,
                              is_capable_terminal(stream) && !(no_colour && *no_colour)};
    }
    if (!lcg_equal(format, "json") && !lcg_equal(format, "markdown")) {
        cli_misuse(arguments, "--format must be text, json or markdown, not '%s'", format);
    }
    return (struct style){lcg_equal(format, "json") ? NOTATION_JSON : NOTATION_MARKDOWN, false};
}

void cli_flush(struct output *out) {
    cli_progress_end();
    int error = lcg_output_close(out);
    if (error) {
        cli_die("cannot write the output: %s", strerror(error));
    }
}

void cli_try_destination(const char *pattern, bool overwrite) {
    struct destination destination;
    struct error error;
    if (!lcg_destination_open(&destination, pattern, 0, overwrite, &error)) {
        cli_die("%s", error.message);
    }
    lcg_destination_free(&destination);
}

void cli_write(const char *path, file_writer *writer, const void *context) {
    cli_progress_end();
    if (lcg_equal(path, "-")) {
        struct output out = {.file = stdout};
        writer(&out, context);
        cli_flush(&out);
        return;
    }
    int error = lcg_replace_file(path, writer, context);
    if (error) {
        cli_die("cannot write '%s': %s", path, strerror(error));
    }
}

const struct format *cli_format(const struct arguments *arguments, const char *path) {
    const char *name = cli_value(arguments, "to");
    const struct format *format = name ? lcg_format_named(name) : lcg_format_of_path(path);
    if (!path) {
        cli_misuse(arguments, "%s needs -o FILE", arguments->command->name);
    }
    if (!format) {
        cli_misuse(arguments, "--to must be " FORMAT_NAMES ", not '%s'", name);
    }
    return format;
}

void cli_write_profile(const struct arguments *arguments, const char *path,
                       const struct profile *profile) {
    const struct format *format = cli_format(arguments, path);
    struct error error;
    if (!lcg_format_accepts(format, profile, &error)) {
        cli_die("%s", error.message);
    }
    cli_protect_sources(arguments, profile);
    struct export export = cli_export(arguments, profile, cli_event(arguments, profile));
    struct source_count count = {0};
    export.count = &count;
    cli_write(path, format->write, &export);
    if (format == lcg_format_named("html")) {
        cli_tell_source_count(arguments, count);
    }
}

struct export cli_export(const struct arguments *arguments, const struct profile *profile,
                         uint32_t event) {
    const char *root = cli_value(arguments, "root");
    return (struct export){.profile = profile,
                           .event = event,
                           .omits_source = cli_has(arguments, "no-source"),
                           .root = root,
                           .chosen_root = root ? ROOT_GIVEN : ROOT_WORKING};
}

void cli_tell_source_count(const struct arguments *arguments, struct source_count count) {
    if (cli_has(arguments, "quiet")) {
        return;
    }
    lcg_notice("the page holds %u source file%s", count.embedded, count.embedded == 1 ? "" : "s");
    if (count.changed > 0) {
        lcg_notice("left out %u file%s that changed after the code had run", count.changed,
                   count.changed == 1 ? "" : "s");
    }
    if (count.withheld > 0) {
        lcg_notice(
            "left out %u file%s: what is not Lua source must be under the root, and not hidden",
            count.withheld, count.withheld == 1 ? "" : "s");
    }
}

static uint64_t next_progress;
static bool progress_shown;

void cli_progress(const char *task, uint64_t done, uint64_t all) {
    enum { PATIENCE = 500000000, PERIOD = 100000000 };
    uint64_t now = lcg_clock();
    next_progress = next_progress ? next_progress : now + PATIENCE;
    if (now < next_progress) {
        return;
    }
    next_progress = now + PERIOD;
    if ((progress_shown = is_capable_terminal(stderr))) {
        fprintf(stderr, "\r%s %s\033[K", task,
                all ? lcg_format_share(done, all).text : lcg_format_count(done).text);
    }
}

void cli_progress_end(void) {
    if (progress_shown) {
        fputs("\r\033[K", stderr);
    }
    progress_shown = false;
}
