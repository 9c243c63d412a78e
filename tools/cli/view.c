/*
 * KCachegrind sums every file whose name begins with the one that it opens, and looks for source
 * from its working folder. So it gets the profile alone in a folder, and starts where the source
 * is.
 */
#include <stdlib.h>
#include <string.h>

#include "base/error.h"
#include "base/text.h"
#include "cli.h"
#include "model/header.h"
#include "process.h"
#include "report/formats.h"
#include "scratch.h"

#define VIEWER "kcachegrind"
#define MARKER "# callgrind format\n"

static const struct flag flags[] = {
    {"root", 0, "FOLDER", "where the source is (default: the folder that the profile records)"},
    {"html", 0, NULL, "open the HTML page, even if KCachegrind is there"},
    {"no-source", 0, NULL, "open the page, without source, string chunks' text or home folder"},
    {0},
};

static uint32_t count_sources(const struct profile *profile, const char *folder) {
    uint32_t found = 0;
    struct table seen = {.width = 1};
    for (uint32_t id = 0; id < profile->functions.count; id++) {
        uint32_t file = profile->functions.items[id].file;
        uint64_t *times = lcg_table_values(&seen, lcg_key_of_words(file, 0));
        char *path = times && ++*times == 1 ? lcg_path_join(folder, lcg_text(profile, file)) : NULL;
        found += path && process_stamp(path).number;
        free(path);
    }
    lcg_table_free(&seen);
    return found;
}

/* The profile may come from another machine, or the checkout may have moved. */
static const char *find_root(const struct profile *profile, const char *profile_folder) {
    const char *candidates[] = {lcg_profile_note(profile, NOTE_ROOT), ".", profile_folder};
    const char *best = ".";
    uint32_t most = 0;
    for (size_t at = 0; at < COUNT_OF(candidates); at++) {
        uint32_t found = cli_is_folder(candidates[at]) ? count_sources(profile, candidates[at]) : 0;
        if (found > most) {
            most = found;
            best = candidates[at];
        }
    }
    if (most == 0) {
        lcg_notice("found none of the source files: name their folder with --root=FOLDER");
    }
    return best;
}

/* Such a file is shown as it is, since Valgrind's hold more than we read: jumps and addresses. */
static bool is_plain_callgrind(const char *path) {
    char start[sizeof MARKER] = "";
    FILE *file = NULL;
    bool plain = !lcg_equal(path, "-") && process_stamp(path).number &&
                 lcg_open_to_read(path, &file) == 0 && fgets(start, sizeof start, file) &&
                 lcg_equal(start, MARKER);
    if (file) {
        fclose(file);
    }
    return plain;
}

/* The page must outlast this command, since a browser that is already running opens it later. */
static void show_page(const struct arguments *arguments, const struct profile *profile,
                      const char *folder) {
    struct source_count count = {0};
    struct export export = cli_export(arguments, profile, 0);
    export.root = folder; /* where to look; a guess does not make it the chosen root */
    export.count = &count;
    char *page = lcg_copy_text(scratch_make("profile.html"));
    if (!page) {
        cli_die(OUT_OF_MEMORY);
    }
    cli_write(page, lcg_format_named("html")->write, &export);
    scratch_keep();
    cli_tell_source_count(arguments, count);
    bool opened = process_open_page(page);
    lcg_notice(opened ? "opened the page %s" : "open this page in a browser: %s", page);
    free(page);
}

static int view(const struct arguments *arguments) {
    const char *path = arguments->operands[0], *root = cli_value(arguments, "root");
    cli_check_roots(arguments);
    struct profile profile;
    cli_load(&profile, path);
    char *profile_folder = lcg_copy(path, (size_t)(lcg_base_name(path) - path));
    char *folder = lcg_copy_text(root ? root : find_root(&profile, profile_folder));
    free(profile_folder);
    if (cli_has(arguments, "html") || cli_has(arguments, "no-source") ||
        !process_can_find(VIEWER)) {
        show_page(arguments, &profile, folder);
        lcg_profile_free(&profile);
        free(folder);
        return STATUS_DONE;
    }

    /* KCachegrind would take a name that ends in .gz at its word. */
    bool plain = is_plain_callgrind(path) && !lcg_ends_with(path, ".gz");
    const char *shown = scratch_make(plain ? lcg_base_name(path) : "callgrind.out");
    if (!plain || !process_link(path, shown)) {
        cli_write(shown, lcg_format_named("callgrind")->write,
                  &(struct export){.profile = &profile});
    }
    lcg_profile_free(&profile);

    struct ending ending;
    int error = process_run((char *[]){VIEWER, (char *)shown, NULL}, folder, &ending);
    free(folder);
    if (error) {
        cli_die("cannot start " VIEWER ": %s", strerror(error));
    }
    if (ending.status && !ending.signal) {
        cli_die(VIEWER " ended with status %d. It needs a display and a session bus.",
                ending.status);
    }
    scratch_drop();
    return process_end_as(ending);
}

const struct command view_command = {
    .name = "view",
    .summary = "open a profile in KCachegrind, or else in a browser",
    .operands = "FILE",
    .fewest_operands = 1,
    .most_operands = 1,
    .flags = flags,
    .details = "KCachegrind is started so that it finds the source, and adds no other file of a\n"
               "similar name to the profile. The command waits until it is closed.\n"
               "Without KCachegrind, the HTML page is written to a temporary folder and opened.\n",
    .examples = "  lua-callgrind view callgrind.out.000001\n"
                "  lua-callgrind view --root=../game from-ci.out.gz\n",
    .run = view,
};
