/* The chunks that functions come from, and what their source says about a line. */
#ifndef LCG_RECORD_STATE_CHUNKS_H
#define LCG_RECORD_STATE_CHUNKS_H

#include "base/strings.h"
#include "source/definitions.h"
#include "source/source.h"

/* Chunks whose names agree this far are taken for one, whose name ends in a mark. */
enum { MAX_CHUNK_NAME = 64 * 1024 };

#define FILE_BUILTIN "[builtin]"

/* All zeroes is an empty set. */
struct chunks {
    struct strings names; /* as Lua knows them: "@file", "=label" or the source itself */
    char *root;           /* the folder that relative paths start from */
    bool has_source;      /* `source` is that of `source_chunk` */
    uint32_t source_chunk;
    struct source source;
};

/* NONE when memory runs out. */
uint32_t lcg_chunk_id(struct chunks *chunks, const char *name);

/* Stands for the name, as far as it tells chunks apart. */
uint64_t lcg_chunk_hash(const char *name);

/* The file that a profile gives for the chunk. It may lie in `buffer`. */
const char *lcg_chunk_file(const struct chunks *chunks, uint32_t chunk, char buffer[static 80]);

/* Finds none if the source cannot be read. False when memory runs out. */
bool lcg_chunk_definitions(struct chunks *chunks, uint32_t chunk, uint32_t line,
                           struct definitions *found);

/* Drops the one source that is cached, which may be edited before it is needed again. */
void lcg_chunks_forget_source(struct chunks *chunks);

void lcg_chunks_free(struct chunks *chunks);

#endif
