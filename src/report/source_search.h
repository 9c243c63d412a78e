/* Finds the source of a profile's file, wherever the checkout now lies. */
#ifndef LCG_REPORT_SOURCE_SEARCH_H
#define LCG_REPORT_SOURCE_SEARCH_H

#include "model/profile.h"
#include "source/source.h"

struct source_search {
    struct source source;
    char *path; /* of the file that was read, or that could not be */
    int error;
};

/* Looks in each of the roots, then in the recorded folder, then in the working one. */
struct source_search lcg_search_source(const struct profile *profile, const char *path,
                                       const char *const *roots, uint32_t root_count);

/* Looks at this path alone. */
struct source_search lcg_source_at(const char *path);

/* Whether it failed only because no such file is there. */
bool lcg_source_is_absent(const struct source_search *search);

void lcg_source_search_free(struct source_search *search);

#endif
