/* The source in a page. A profile can name any file, so only some may go in. */
#ifndef LCG_REPORT_PAGE_SOURCE_H
#define LCG_REPORT_PAGE_SOURCE_H

#include "base/json.h"
#include "format/format.h"

struct embedder {
    struct json *json;
    const struct export *export;
    char *root; /* the real path of the chosen root, or NULL */
    size_t embedded_size, withheld_size;
    struct source_count count;
};

/* The caller frees `root`. */
struct embedder lcg_embedder(struct json *json, const struct export *export);

/* Writes the members of a file's object that hold its source, or say that there is none. */
void lcg_embed_source(struct embedder *embedder, const char *path);

#endif
