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
    char *folder;     /* the working folder at the start, which the host may leave */
    long process;     /* for %p */
    bool is_childs;   /* a forked child's name must differ from its parent's */
    bool is_by_proxy; /* it is written for `process` by another */
    long user;        /* at the start; a server's worker may become another */
    char *settled;    /* the name, once it is claimed: later writes replace that file */
};

/* Whether a pattern has %n or %p, for a `code` of 'n' or 'p'. */
bool lcg_pattern_has(const char *pattern, char code);

/* The pattern for exactly that name, for the caller to free; or NULL. */
char *lcg_pattern_of_name(const char *name);

/* Fails, with nothing to free, unless a file can be written there now. */
bool lcg_destination_open(struct destination *destination, const char *pattern,
                          size_t ending_length, bool overwrite, struct error *error);

/* Returns the path written, for the caller to free, or NULL. */
char *lcg_destination_write(struct destination *destination, struct naming_memory *memory,
                            file_writer *writer, const void *context, struct error *error);

/* Makes the next write take a new name. */
void lcg_destination_advance(struct destination *destination);

void lcg_destination_free(struct destination *destination);

#endif
