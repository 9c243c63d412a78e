#include "exercise.h"

#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "../../tools/cli/bytes.h"
#include "format/read.h"
#include "model/merge.h"
#include "report/annotate.h"
#include "report/changes.h"
#include "report/formats.h"
#include "report/page.h"
#include "source/source.h"

/* Linked in place of lcg_source_from_file, so that no path in a mutant is ever opened. */
int fuzz_source(struct source *source, const char *folder, const char *path);
int fuzz_source(struct source *source, const char *folder, const char *path) {
    static const char text[] = "local function f()\n\treturn 1\nend\nfunction M.g() f() end\nf()\n";
    (void)folder;
    (void)path;
    return lcg_source_from_text(source, text, sizeof text - 1);
}

static void require(bool holds, const char *promise, const char *detail) {
    if (!holds) {
        fprintf(stderr, "broken promise: %s\n%s\n", promise, detail);
        abort();
    }
}

/* Free the profile either way. */
static bool load(struct profile *profile, const void *data, size_t size, struct error *error) {
    int file = memfd_create("input", 0);
    require(pwrite(file, data, size, 0) == (ssize_t)size, "there is memory", "");
    struct lines lines = {.read = cli_bytes_read, .context = cli_bytes_open(file)};
    require(lines.context != NULL, "there is memory", "");
    bool may_be_cut;
    lcg_profile_init(profile);
    bool ok = lcg_read_profile(&lines, profile, &may_be_cut);
    require(ok || *lines.error.message, "a refusal names its cause", "");
    *error = lines.error;
    lcg_lines_free(&lines);
    cli_bytes_close(lines.context);
    close(file);
    return ok;
}

static void discard(struct output *out, const char *what) {
    require(lcg_output_close(out) == 0, "writing to memory succeeds", what);
    *out = (struct output){0};
}

static void check_round_trip(const struct profile *profile, const char *format_name) {
    const struct format *format = lcg_format_named(format_name);
    struct output first = {0}, second = {0};
    struct profile again;
    struct error error;
    format->write(&first, &(struct export){.profile = profile});
    if (first.length > 0) {
        require(load(&again, first.data, first.length, &error), "we read what we write",
                error.message);
        format->write(&second, &(struct export){.profile = &again});
        require(first.length == second.length && !memcmp(first.data, second.data, first.length),
                "write, read, write gives the same bytes", format_name);
        lcg_profile_free(&again);
    }
    discard(&first, format_name);
    discard(&second, format_name);
}

static void write_all(const struct profile *profile, uint32_t event) {
    static const char *const names[] = {"folded", "samples", "html", "speedscope", "pprof"};
    for (size_t at = 0; at < COUNT_OF(names); at++) {
        const struct format *format = lcg_format_named(names[at]);
        struct output out = {0};
        struct error error;
        if (lcg_format_accepts(format, profile, &error)) {
            format->write(&out, &(struct export){.profile = profile, .event = event});
            discard(&out, names[at]);
        }
    }
}

static void report_all(const struct profile *profile, uint32_t event, struct style style) {
    struct output out = {0};
    for (enum grouping by = BY_FUNCTION; by <= BY_FOLDER + 1; by++) {
        struct top_options options = OPEN_TOP_OPTIONS;
        options.style = style;
        options.event = event;
        options.by_inclusive = by > BY_FOLDER;
        options.by = by > BY_FOLDER ? BY_FUNCTION : by;
        options.function = by > BY_FOLDER ? "*a*" : NULL;
        options.chains = profile->has_stacks && options.by == BY_FUNCTION ? DEFAULT_CHAINS : NONE;
        if (!lcg_top_settle(&options, profile)) {
            lcg_report_top(&out, profile, &options);
        }
        discard(&out, "report");
    }
    lcg_annotate(&out, profile, &(struct annotate_options){.event = event, .context = 1});
    discard(&out, "annotate");
}

static void compare(const struct profile profiles[SIDES], uint32_t event, struct style style,
                    bool are_same) {
    struct diff diff;
    if (!lcg_diff(&diff, profiles, (uint32_t[]){event, event}, !are_same && style.colour)) {
        for (uint32_t at = 0; are_same && at < diff.functions.count; at++) {
            require(lcg_change_size(diff.functions.items[at].self) == 0,
                    "a profile does not differ from itself", "");
        }
        struct output out = {0};
        lcg_report_changes(&out, style, &(struct changes){.diff = &diff, .paths = {"old", "new"}});
        if (!are_same) {
            struct profile change;
            lcg_write_diff_page(&out, &(struct export){&profiles[NEW], event, true, NULL}, &diff);
            lcg_profile_init(&change);
            lcg_diff_profile(&change, &diff);
            if (!change.failure) {
                check_round_trip(&change, "callgrind");
            }
            lcg_profile_free(&change);
        }
        discard(&out, "diff");
    }
    lcg_diff_free(&diff);
}

static void merge_twice(const struct profile *profile, uint32_t event, struct style style) {
    struct profile sum;
    struct error error;
    lcg_profile_init(&sum);
    require(lcg_profile_merge(&sum, profile, &error), "one profile can be merged", error.message);
    if (lcg_profile_merge(&sum, profile, &error)) {
        require(sum.totals[event] / 2 == profile->totals[event], "merging doubles the total", "");
        check_round_trip(&sum, "callgrind");
        compare((struct profile[]){*profile, sum}, event, style, false);
    }
    lcg_profile_free(&sum);
}

void fuzz_exercise(const void *data, size_t size) {
    struct profile profile;
    struct error error;
    if (load(&profile, data, size, &error)) {
        /* The size makes the choices, so that every input is a file that the command can read. */
        struct style style = {(enum notation)(size % 3), size % 2 == 1};
        uint32_t event = (uint32_t)(size / 6 % profile.event_count);
        check_round_trip(&profile, "callgrind");
        write_all(&profile, event);
        report_all(&profile, event, style);
        compare((struct profile[]){profile, profile}, event, style, true);
        merge_twice(&profile, event, style);
    }
    lcg_profile_free(&profile);
}
