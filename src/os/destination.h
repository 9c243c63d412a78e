/* Turns a `file` option such as "callgrind.out.%n" into one file that no other process has. */
#ifndef LCG_OS_DESTINATION_H
#define LCG_OS_DESTINATION_H

#include "base/error.h"
#include "os/file.h"

#define DEFAULT_FILE "callgrind.out.%n"

/* What one writer remembers from file to file. Starts as zeroes. */
struct naming_memory {
    struct {
        uint64_t pattern_hash;
        unsigned number;
    } recent[8]; /* so that the 10,000th name is found as fast as the first */
    bool warned_of_index;
};

struct destination {
    char *pattern;
    size_t ending_length; /* of a format's ending, which an index goes before */
    bool overwrite;
    char *folder;  /* the working folder at the start, which the host may leave */
    long process;  /* a forked child must not write over its parent's file */
    char *settled; /* the name, once it is claimed: later writes replace that file */
};

/* Fails, with nothing to free, unless a file can be written there now. */
bool lcg_destination_open(struct destination *destination, const char *pattern,
                          size_t ending_length, bool overwrite, struct error *error);

/* Returns the path written, for the caller to free, or NULL. */
char *lcg_destination_write(struct destination *destination, struct naming_memory *memory,
                            file_writer *writer, const void *context, struct error *error);

void lcg_destination_free(struct destination *destination);

#endif
