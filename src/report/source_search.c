/*
 * Tries each place in which a file may be. A path that was recorded outside the root, such as
 * /srv/shop/lib/cart.lua, says nothing of where its checkout began, so each of its ends is a guess.
 */
#include "report/source_search.h"

#include <errno.h>
#include <stdlib.h>

#include "base/path.h"
#include "base/text.h"
#include "model/header.h"
#include "os/file.h"

enum { MAX_GUESSES = 32 };

/* How much a file that was tried is worth. */
enum worth { WORTH_NOTHING, WORTH_A_GUESS, WORTH_ITS_PLACE, WORTH_ITS_DIGEST };

struct hunt {
    const struct source_finder *finder;
    uint32_t file;
    struct source_search best;
    enum worth worth;
};

static bool has_digest(const struct source_finder *finder, uint32_t file, uint64_t digest) {
    return lcg_table_find(&finder->digests, lcg_key_of_words(digest, file)) != NONE;
}

static uint64_t count_digests(const struct source_finder *finder, uint32_t file) {
    uint32_t row = lcg_table_find(&finder->files, KEY(file));
    return row == NONE ? 0 : *lcg_table_row(&finder->files, row) - has_digest(finder, file, 0);
}

bool lcg_source_finder_init(struct source_finder *finder, const struct profile *profile,
                            const char *const *roots, uint32_t root_count) {
    *finder =
        (struct source_finder){profile, roots, root_count, .digests.width = 1, .files.width = 1};
    for (uint32_t id = 0; id < profile->functions.count; id++) {
        const struct function *function = lcg_plain(profile, id);
        uint32_t known = finder->digests.count;
        uint64_t *count = lcg_table_values(&finder->files, KEY(function->file));
        if (!count || lcg_table_add(&finder->digests, lcg_key_of_words(function->origin.source,
                                                                       function->file)) == NONE) {
            return false;
        }
        *count += finder->digests.count - known;
    }
    return true;
}

void lcg_source_finder_free(struct source_finder *finder) {
    lcg_table_free(&finder->digests);
    lcg_table_free(&finder->files);
}

bool lcg_finder_has_file(const struct source_finder *finder, uint32_t file) {
    return lcg_table_find(&finder->files, KEY(file)) != NONE;
}

bool lcg_source_is_absent(const struct source_search *search) {
    return search->error == ENOENT || search->error == ENOTDIR;
}

bool lcg_source_is_proved(const struct source_finder *finder, uint32_t file,
                          const struct source_search *search) {
    return !search->error && has_digest(finder, file, search->source.digest);
}

bool lcg_is_outdated(const struct source_search *search, const struct profile *profile,
                     uint32_t function) {
    uint64_t digest = lcg_plain(profile, function)->origin.source;
    return search->source.digest && digest && digest != search->source.digest;
}

bool lcg_source_is_all_there(const struct source_finder *finder, uint32_t file,
                             const struct source_search *search) {
    return !search->error &&
           count_digests(finder, file) == lcg_source_is_proved(finder, file, search);
}

static struct source_search read_at(const struct source_finder *finder, uint32_t file,
                                    const char *folder, const char *path) {
    struct source_search search = {.path = lcg_path_join(folder, path)};
    search.error = search.path ? lcg_source_from_file(&search.source, NULL, search.path) : ENOMEM;
    search.has_changed = !search.error && count_digests(finder, file) > 0 &&
                         !has_digest(finder, file, 0) &&
                         !lcg_source_is_proved(finder, file, &search);
    return search;
}

struct source_search lcg_source_at(const struct source_finder *finder, uint32_t file,
                                   const char *path) {
    return read_at(finder, file, NULL, path);
}

/* `worth` is what the file has if it is there, but no digest proves it. */
static void try_place(struct hunt *hunt, const char *folder, const char *path, enum worth worth) {
    bool may_prove = count_digests(hunt->finder, hunt->file) > 0;
    if (hunt->worth == WORTH_ITS_DIGEST || (!may_prove && hunt->worth >= worth)) {
        return;
    }
    struct source_search search = read_at(hunt->finder, hunt->file, folder, path);
    worth = search.error == ENOMEM || lcg_source_is_proved(hunt->finder, hunt->file, &search)
                ? WORTH_ITS_DIGEST
            : lcg_source_is_absent(&search) ? WORTH_NOTHING
                                            : worth;
    lcg_source_search_free(worth > hunt->worth ? &hunt->best : &search);
    if (worth > hunt->worth) {
        hunt->best = search;
        hunt->worth = worth;
    }
}

/* The longest end first. A bare name such as init.lua fits too many files to count unproved. */
static void try_ends(struct hunt *hunt, const char *folder, const char *path, enum worth worth) {
    const char *end = path;
    for (int guess = 0; guess < MAX_GUESSES && (end = strchr(end, '/')); guess++) {
        if (*++end != '/' && !lcg_starts_with(end, "../")) {
            try_place(hunt, folder, end, strchr(end, '/') ? worth : WORTH_NOTHING);
        }
    }
}

/* `path` and `root` are direct, and `as_recorded` is the first as the profile has it. */
static void try_all(struct hunt *hunt, const char *as_recorded, const char *path,
                    const char *root) {
    const struct source_finder *finder = hunt->finder;
    const char *below = lcg_path_below(root, path), *relative = below ? below : path;
    bool moves_with_root = !lcg_is_rooted(relative);
    for (uint32_t at = 0; moves_with_root && at < finder->root_count; at++) {
        try_place(hunt, finder->roots[at], relative, WORTH_ITS_PLACE);
    }
    try_place(hunt, lcg_profile_note(finder->profile, NOTE_ROOT), as_recorded, WORTH_ITS_PLACE);
    try_place(hunt, root, path, WORTH_ITS_PLACE);
    if (moves_with_root) {
        try_place(hunt, NULL, relative, WORTH_ITS_PLACE);
    }
    for (uint32_t at = 0; at < finder->root_count; at++) {
        try_ends(hunt, finder->roots[at], path, WORTH_A_GUESS);
    }
    try_ends(hunt, NULL, path, WORTH_NOTHING);
}

struct source_search lcg_find_source(const struct source_finder *finder, uint32_t file) {
    const char *as_recorded = lcg_text(finder->profile, file);
    const char *recorded_root = lcg_profile_note(finder->profile, NOTE_ROOT);
    char *path = lcg_direct_path(NULL, as_recorded);
    char *root = lcg_direct_path(NULL, recorded_root ? recorded_root : "");
    struct hunt hunt = {finder, file, {.error = path && root ? ENOENT : ENOMEM}, WORTH_NOTHING};
    if (path && root) {
        try_all(&hunt, as_recorded, path, root);
    }
    free(path);
    free(root);
    return hunt.best;
}

void lcg_source_search_free(struct source_search *search) {
    lcg_source_free(&search->source);
    free(search->path);
    search->path = NULL;
}
