/* What has been gathered for one profile, and where it goes. */
#ifndef LCG_RECORD_RECORDING_H
#define LCG_RECORD_RECORDING_H

#include "record/graph.h"
#include "record/options.h"
#include "record/samples.h"
#include "record/workshop.h"

struct recording {
    struct workshop *workshop;
    struct options options; /* its file is the destination's pattern */
    struct graph graph;
    struct samples samples;
    uint32_t named_nodes;
    unsigned doubts;
    bool jit_was_on, stepped;

    struct profile profile; /* a copy of the graph, made when it is needed */
    bool has_profile;

    struct destination destination;
    long process;        /* the one that last added to it */
    bool unwritten;      /* it has something that its file lacks */
    uint64_t written_at; /* the time of the last try, or 0 */
    long written_by;     /* the process; a forked child cannot rely on its parent's write */
    char *path;          /* from that try; NULL if it failed, and then `failure` says why */
    struct error failure;

    struct recording *next; /* among those that accumulate */
};

/* NULL on failure, such as a file that could not be written. */
struct recording *lcg_recording_new(struct workshop *workshop, const struct options *options,
                                    struct error *error);
void lcg_recording_free(struct recording *recording);

/* Whether more may be added with these options. */
bool lcg_recording_fits(const struct recording *recording, const struct options *options,
                        struct error *error);

/* To be called when the graph has grown. With `may_scan` it looks for names in the Lua state. */
void lcg_recording_changed(struct recording *recording, bool may_scan);

/* Why a sampled recording has no samples, or NULL if it has some. */
const char *lcg_recording_why_empty(const struct recording *recording);

/* These two use no Lua state. Check the profile's `failure`; it lasts until the next change. */
const struct profile *lcg_recording_profile(struct recording *recording);
void lcg_recording_write(struct recording *recording);

#endif
