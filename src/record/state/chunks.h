/*
 * Turns the name of a chunk into its file. All spellings of one file's path are one chunk here, and
 * one spelling can be two if the program changes its folder.
 */
#ifndef LCG_RECORD_STATE_CHUNKS_H
#define LCG_RECORD_STATE_CHUNKS_H

#include "record/state/edition.h"

/* Chunks whose names agree this far are taken for one, whose name ends in a mark. */
enum { MAX_CHUNK_NAME = 64 * 1024 };

#define FILE_BUILTIN "[builtin]"

struct chunk {
    char *path; /* absolute if the file was found; else as a profile shows the name */
    /* If a relative name has led to the file: that name, and the folder that it started from. */
    char *relative, *folder;
    struct key key;
    uint64_t rank;     /* tells apart chunks that show the same, and is the same in every run */
    uint32_t routines; /* that are in it */
    struct edition edition;
};

struct chunks {
    const struct vm *vm;
    char *root;            /* the folder that a profile's relative paths start from, or NULL */
    bool root_comes_first; /* the host loads from there, and not from the working folder */
    ARRAY(char *) folders; /* others that the process has worked in */
    ARRAY(struct chunk *) all;
    struct table by_key, by_name; /* an index in `all`; by name, the chunk that it last meant */
};

/* Where a function is, and what the source there says of it. */
struct placement {
    struct chunk *chunk; /* NULL when memory runs out */
    uint64_t source;     /* for struct origin */
    struct defined defined;
};

/* The chunks must be all zeroes. */
void lcg_chunks_init(struct chunks *chunks, const struct vm *vm);
void lcg_chunks_free(struct chunks *chunks);

/* False when memory runs out. */
bool lcg_chunks_set_root(struct chunks *chunks, const char *folder);

/* Looks at the disk. The name in `defined` lasts until the next call. */
struct placement lcg_chunks_place(struct chunks *chunks, const struct sighting *sighting);

/* The chunk that this name last meant, or NULL. */
struct chunk *lcg_chunks_recall(const struct chunks *chunks, const char *name);

/* Frees the chunks that no routine is in. */
void lcg_chunks_sweep(struct chunks *chunks);

/* The file that a profile gives for the chunk. */
const char *lcg_chunk_file(const struct chunks *chunks, const struct chunk *chunk);

/* Of a chunk's name, without its mark or a leading "./". */
uint64_t lcg_chunk_hash(const char *name);

#endif
