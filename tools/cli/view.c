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
#include "report/source_search.h"
#include "scratch.h"

#define VIEWER "kcachegrind"
#define NO_SOURCES "found none of the source files: name their folder with --root=FOLDER"
#define MARKER "# callgrind format\n"

static const struct flag flags[] = {
    {"root", 0, "FOLDER", "where the source is (default: the folder that the profile records)"},
    {"html", 0, NULL, "open the HTML page, even if KCachegrind is there"},
    {"no-source", 0, NULL, "open the page, without source, string chunks' text or home folder"},
    {0},
};

/* Whether the viewer, started in that folder, would find the same file by the recorded name. */
static bool is_where_recorded(const char *folder, const char *name, const char *found) {
    char *path = lcg_path_join(folder, name);
    bool is_same = path && process_is_same_file(process_stamp(path), process_stamp(found));
    free(path);
    return is_same;
}

/* The name under which the viewer is to look for a file, or NULL to leave it. `*found` counts. */
static char *name_for_viewer(const struct source_finder *finder, uint32_t file, const char *folder,
                             uint32_t *found) {
    const char *name = lcg_text(finder->profile, file);
    struct source_search search = lcg_find_source(finder, file);
    struct output better = {0};
    *found += !search.error;
    if (!search.error && !lcg_source_is_all_there(finder, file, &search)) {
        lcg_notice("%s has changed since it ran, so it is not shown", search.path);
        lcg_printf(&better, "%s (changed)", name);
    } else if (!search.error && !is_where_recorded(folder, name, search.path)) {
        char *real = lcg_real_path(search.path);
        lcg_put(&better, real ? real : search.path);
        free(real);
    }
    lcg_source_search_free(&search);
    return better.length > 0 ? lcg_output_take(&better) : NULL;
}

/*
 * KCachegrind knows nothing of digests or of checkouts that have moved. So this fills `strings`
 * with the profile's, but for paths that lead it right. Returns whether any differs.
 */
static bool redirect(struct strings *strings, const struct source_finder *finder,
                     const char *folder) {
    uint32_t found = 0;
    bool differs = false;
    for (uint32_t id = 0; id < finder->profile->strings.all.count; id++) {
        char *name =
            lcg_finder_has_file(finder, id) ? name_for_viewer(finder, id, folder, &found) : NULL;
        const char *text = name ? name : lcg_text(finder->profile, id);
        struct string string = {lcg_copy_text(text), strlen(text)};
        if (!string.text || !ARRAY_PUSH(strings->all, string)) {
            cli_die(OUT_OF_MEMORY);
        }
        differs |= name != NULL;
        free(name);
    }
    if (found == 0) {
        lcg_notice(NO_SOURCES);
    }
    return differs;
}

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

/* Where the viewer starts, so that as few paths as possible have to be changed. */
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
    if (count.embedded + count.withheld + count.changed == 0 && !export.omits_source) {
        lcg_notice(NO_SOURCES);
    }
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

    const char *roots[] = {folder};
    struct source_finder finder;
    struct profile redirected = profile;
    redirected.strings = (struct strings){0};
    if (!lcg_source_finder_init(&finder, &profile, roots, COUNT_OF(roots))) {
        cli_die(OUT_OF_MEMORY);
    }
    /* KCachegrind would take a name that ends in .gz at its word. */
    bool plain = !redirect(&redirected.strings, &finder, folder) && is_plain_callgrind(path) &&
                 !lcg_ends_with(path, ".gz");
    const char *shown = scratch_make(plain ? lcg_base_name(path) : "callgrind.out");
    if (!plain || !process_link(path, shown)) {
        cli_write(shown, lcg_format_named("callgrind")->write,
                  &(struct export){.profile = &redirected});
    }
    lcg_strings_free(&redirected.strings);
    lcg_source_finder_free(&finder);
    lcg_profile_free(&profile);

    struct ending ending;
    int error = process_run((char *[]){VIEWER, (char *)shown, NULL}, folder, &ending);
    free(folder);
    if (error) {
        cli_die("cannot start " VIEWER ": %s", strerror(error));
    }
    if (ending.status && !ending.signal) {
        cli_die(VIEWER " ended with status %d. It needs a display and a session bus; --html opens "
                       "a page instead.",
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
