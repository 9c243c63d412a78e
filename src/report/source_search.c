/* Tries each folder in which a profile's source may be, in order. */
#include "report/source_search.h"

#include <errno.h>
#include <stdlib.h>

#include "base/text.h"
#include "model/header.h"
#include "os/file.h"

bool lcg_source_is_absent(const struct source_search *search) {
    return search->error == ENOENT || search->error == ENOTDIR;
}

static void try_folder(struct source_search *search, const char *folder, const char *path) {
    if (lcg_source_is_absent(search)) {
        free(search->path);
        search->path = lcg_path_join(folder, path);
        search->error =
            search->path ? lcg_source_from_file(&search->source, NULL, search->path) : ENOMEM;
    }
}

struct source_search lcg_source_at(const char *path) {
    struct source_search search = {.error = ENOENT};
    try_folder(&search, NULL, path);
    return search;
}

struct source_search lcg_search_source(const struct profile *profile, const char *path,
                                       const char *const *roots, uint32_t root_count) {
    const char *recorded = lcg_profile_note(profile, NOTE_ROOT), *relative = path;
    struct source_search search = {.error = ENOENT};
    /* An absolute path below the recorded root moves with that root. */
    if (recorded && *recorded && lcg_starts_with(path, recorded) && path[strlen(recorded)] == '/') {
        relative += strlen(recorded) + 1;
    }
    for (uint32_t at = 0; at < root_count; at++) {
        try_folder(&search, roots[at], relative);
    }
    try_folder(&search, recorded, path);
    try_folder(&search, NULL, relative);
    return search;
}

void lcg_source_search_free(struct source_search *search) {
    lcg_source_free(&search->source);
    free(search->path);
}
