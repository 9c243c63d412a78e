/* Finds the source of a profile's file again, wherever the checkout now lies. */
#ifndef LCG_REPORT_SOURCE_SEARCH_H
#define LCG_REPORT_SOURCE_SEARCH_H

#include "model/profile.h"
#include "source/source.h"

struct source_finder {
    const struct profile *profile;
    const char *const *roots; /* the user's */
    uint32_t root_count;
    struct table digests; /* by file and digest, each that a function of the file has */
    struct table files;   /* by file: how many of those there are */
};

struct source_search {
    struct source source;
    char *path; /* of the file that was read, or that could not be */
    int error;
    bool has_changed; /* none of the profile's functions ran as that file has them */
};

/* False when memory runs out. Free the finder either way. */
bool lcg_source_finder_init(struct source_finder *finder, const struct profile *profile,
                            const char *const *roots, uint32_t root_count);
void lcg_source_finder_free(struct source_finder *finder);

/* Whether a function is defined in the file with that string id. */
bool lcg_finder_has_file(const struct source_finder *finder, uint32_t file);

/*
 * Looks in each of the roots, then in the recorded folder, then in the working one. A file that has
 * the recorded digest wins over one that comes earlier.
 */
struct source_search lcg_find_source(const struct source_finder *finder, uint32_t file);

/* Looks at this path alone. */
struct source_search lcg_source_at(const struct source_finder *finder, uint32_t file,
                                   const char *path);

/* Whether the digest proves that this is the file. */
bool lcg_source_is_proved(const struct source_finder *finder, uint32_t file,
                          const struct source_search *search);

/* Whether a function ran as another text had it, so that its costs may not go beside this one. */
bool lcg_is_outdated(const struct source_search *search, const struct profile *profile,
                     uint32_t function);

/* Whether it was read, and no function of the file is outdated. */
bool lcg_source_is_all_there(const struct source_finder *finder, uint32_t file,
                             const struct source_search *search);

/* Whether it failed only because no such file is there. */
bool lcg_source_is_absent(const struct source_search *search);

void lcg_source_search_free(struct source_search *search);

#endif
