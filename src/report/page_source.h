/* The source in a page. A profile can name any file, so only some may go in. */
#ifndef LCG_REPORT_PAGE_SOURCE_H
#define LCG_REPORT_PAGE_SOURCE_H

#include "base/json.h"
#include "format/format.h"
#include "report/source_search.h"

struct embedder {
    struct json *json;
    const struct export *export;
    struct source_finder finder;
    char *root; /* the real path of the chosen root, or NULL */
    size_t embedded_size, withheld_size;
    struct source_count count;
};

struct embedder lcg_embedder(struct json *json, const struct export *export);
void lcg_embedder_free(struct embedder *embedder);

/*
 * Writes the members of a file's object that hold its source, or say that there is none. Returns
 * the digest of what went in, or 0.
 */
uint64_t lcg_embed_source(struct embedder *embedder, uint32_t file);

#endif
