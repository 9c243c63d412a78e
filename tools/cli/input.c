/* Loads the profiles that the user names. */
#include <errno.h>
#include <sys/stat.h>

#include "base/text.h"
#include "bytes.h"
#include "cli.h"
#include "format/read.h"

struct input {
    struct bytes *bytes;
    uint64_t size; /* 0 if it is unknown */
};

static ptrdiff_t read_with_progress(void *context, char *buffer, size_t size, struct error *error) {
    enum { LARGE = 4 << 20 };
    const struct input *input = context;
    if (cli_bytes_consumed(input->bytes) > LARGE) {
        cli_progress("reading", cli_bytes_consumed(input->bytes), input->size);
    }
    return cli_bytes_read(input->bytes, buffer, size, error);
}

void cli_load(struct profile *profile, const char *path) {
    bool is_stdin = lcg_equal(path, "-");
    const char *name = is_stdin ? "stdin" : path;
    FILE *file = stdin;
    struct stat status;
    int error = is_stdin ? 0 : lcg_open_to_read(path, &file);
    if (error || fstat(fileno(file), &status) != 0) {
        cli_die("cannot read '%s': %s", name, strerror(error ? error : errno));
    }
    if (S_ISDIR(status.st_mode)) {
        cli_die("cannot read '%s': %s", name, strerror(EISDIR));
    }
    struct input input = {cli_bytes_open(fileno(file)),
                          S_ISREG(status.st_mode) ? status.st_size : 0};
    if (!input.bytes) {
        cli_die("cannot read '%s': %s", name, strerror(errno));
    }
    struct lines lines = {.read = read_with_progress, .context = &input};
    bool may_be_cut;
    lcg_profile_init(profile);
    if (!lcg_read_profile(&lines, profile, &may_be_cut)) {
        cli_die("%s:%llu: %s", name, (unsigned long long)MAX(lines.number, 1), lines.error.message);
    }
    if (!profile->recorded.ended && S_ISREG(status.st_mode)) { /* pprof's stores need a time. */
        profile->recorded.ended = (uint64_t)MAX(status.st_mtime, 0) * 1000000000;
    }
    if (may_be_cut) {
        cli_progress_end();
        lcg_notice("%s may be cut off: it ends without a newline, and has no totals to check",
                   name);
    }
    lcg_lines_free(&lines);
    cli_bytes_close(input.bytes);
    if (!is_stdin) {
        fclose(file);
    }
}

uint32_t cli_event(const struct arguments *arguments, const struct profile *profile) {
    const char *name = cli_value(arguments, "event");
    uint32_t event = name ? lcg_profile_find_event(profile, name) : 0;
    if (event == NONE) {
        struct output names = {0};
        for (uint32_t at = 0; at < profile->event_count; at++) {
            lcg_printf(&names, "%s%s", at ? ", " : "", lcg_text(profile, profile->events[at].name));
        }
        cli_die("the profile has no event '%s'. It has: %s", name, lcg_output_text(&names));
    }
    return event;
}

bool cli_is_folder(const char *path) {
    enum file_kind kind;
    return path && lcg_file_kind(path, &kind) == 0 && kind == FILE_FOLDER;
}

void cli_check_roots(const struct arguments *arguments) {
    for (uint32_t at = 0; at < arguments->flags.count; at++) {
        const struct given_flag *flag = &arguments->flags.items[at];
        if (lcg_equal(flag->name, "root") && !cli_is_folder(flag->value)) {
            cli_die("--root: '%s' is not a folder", flag->value);
        }
    }
}
