/* What has been gathered for one profile, and where it goes. */
#ifndef LCG_RECORD_RECORDING_H
#define LCG_RECORD_RECORDING_H

#include "model/profile.h"
#include "record/graph.h"
#include "record/workshop.h"

#define DEFAULT_FILE "callgrind.out.%n"

struct options {
    const char *file; /* NULL for none */
    bool overwrite, portable;
};

struct recording {
    struct workshop *workshop;
    struct graph graph;
    unsigned doubts;
    bool jit_was_on, stepped;
    bool has_file, wanted;
    struct destination destination;
    long process; /* the one that began it */
};

/* NULL on failure, such as a file that could not be written. */
struct recording *lcg_recording_new(struct workshop *workshop, const struct options *options,
                                    struct error *error);
void lcg_recording_free(struct recording *recording);

/* Names the functions that are new. With `may_scan`, it may look through the Lua state. */
bool lcg_recording_name(struct recording *recording, bool may_scan);

/* Fills a new profile, for the caller to check and free. Uses no Lua state. */
void lcg_recording_profile(struct recording *recording, struct profile *profile);

/* Returns the path written, for the caller to free, or NULL. Uses no Lua state. */
char *lcg_recording_write(struct recording *recording, struct error *error);

#endif
