/* A format that profiles can be written in. */
#ifndef LCG_FORMAT_FORMAT_H
#define LCG_FORMAT_FORMAT_H

#include "base/text.h"
#include "model/profile.h"

/* The folder from which a page may take files that are not Lua source. */
enum chosen_root {
    ROOT_RECORDED, /* only for a profile that this process has made */
    ROOT_WORKING,
    ROOT_GIVEN, /* the export's `root` */
};

/* Of the files that were found for a page. */
struct source_count {
    uint32_t embedded, withheld, changed;
};

/* A profile, and the choices that some formats offer. */
struct export {
    const struct profile *profile;
    uint32_t event;    /* for a format that holds only one */
    bool omits_source; /* and with it the text of string chunks, and home folders */
    const char *root;  /* where to look for source before the recorded folder, or NULL */
    enum chosen_root chosen_root;
    struct source_count *count; /* for a page to fill in, or NULL */
};

struct format {
    const char *name;
    const char *ending; /* of a file name that asks for it, or "" */
    bool needs_stacks, needs_samples;
    void (*write)(struct output *out, const void *export);
    bool estimates_stacks; /* from calls, where it must, and says so */
    const char *signature; /* what its files begin with, where ? is any byte; or NULL */
    bool needs_timeline;
};

/* An index that is added to a file's name goes before this many bytes. */
static inline size_t lcg_ending_length(const struct format *format, const char *path) {
    return lcg_ends_with(path, format->ending) ? strlen(format->ending) : 0;
}

#endif
