/* A format that profiles can be written in. */
#ifndef LCG_FORMAT_FORMAT_H
#define LCG_FORMAT_FORMAT_H

#include "base/text.h"
#include "model/profile.h"

/* A profile, and the choices that some formats offer. */
struct export {
    const struct profile *profile;
    uint32_t event; /* for a format that holds only one */
    bool omits_source;
    const char *root; /* where to look for source before the recorded folder, or NULL */
};

struct format {
    const char *name;
    const char *ending; /* of a file name that asks for it, or "" */
    bool needs_stacks, needs_samples;
    void (*write)(struct output *out, const void *export);
    bool estimates_stacks; /* from calls, where it must, and says so */
};

/* An index that is added to a file's name goes before this many bytes. */
static inline size_t lcg_ending_length(const struct format *format, const char *path) {
    return lcg_ends_with(path, format->ending) ? strlen(format->ending) : 0;
}

#endif
