/*
 * What a source file says now. The file may have been edited since its chunk was compiled, so
 * before it speaks for a function, that function's code has to be found in it.
 */
#ifndef LCG_RECORD_STATE_EDITION_H
#define LCG_RECORD_STATE_EDITION_H

#include "os/file.h"
#include "source/definitions.h"
#include "vm/fingerprint.h"

/* A function that has been met for the first time. */
struct sighting {
    const char *chunk_name;
    bool is_main;
    struct signature signature;
    uint64_t outline;
};

/* All zeroes is one that has not been read. Its parts are made when they are first needed. */
struct edition {
    struct file_version version;
    uint64_t read_at;
    uint64_t digest; /* 0 if the file cannot be read as source */
    bool has_definitions, has_outlines, is_lua;
    struct definitions definitions;
    struct table outlines;
};

enum fit { FIT_LACKS_MEMORY, FIT_DIFFERS, FIT_ASSUMED, FIT_PROVED };

/*
 * Brings the edition up to that version of the file, with its definitions unless the function is a
 * main chunk. It also compiles the file, to look for the function's code.
 */
enum fit lcg_edition_fit(struct edition *edition, const struct vm *vm, const char *path,
                         struct file_version version, const struct sighting *sighting);

void lcg_edition_free(struct edition *edition);

#endif
