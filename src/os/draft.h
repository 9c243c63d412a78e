/*
 * A file that is written out of sight beside its target, so that it appears whole or not at all.
 * Where the system allows, it has no name until then, so that not even a kill leaves it behind.
 */
#ifndef LCG_OS_DRAFT_H
#define LCG_OS_DRAFT_H

#include "os/file.h"

struct draft {
    const char *target;
    bool replaces; /* and so takes the target's owner and permissions before its first byte */
    file_writer *writer;
    const void *context;

    int unnamed; /* its descriptor, or -1 */
    struct draft_name *name;
};

/* Set the first four fields. Drop the draft afterwards, whatever the outcome. */
int lcg_write_draft(struct draft *draft);

/* Fails with EEXIST if `path` is taken, and may then be tried with another. */
int lcg_move_draft_to_new(struct draft *draft, const char *path);

/* Removes the draft, unless it has been moved. */
void lcg_drop_draft(struct draft *draft);

/*
 * Replaces the file at `path` in one step, or writes to the stream that is there. A file that
 * allows writing but no replacing is written in place. `writer` may be called more than once.
 */
int lcg_replace_file(const char *path, file_writer *writer, const void *context);

/* Fails unless a draft can be made beside `path`, or a file to replace allows writing in place. */
int lcg_check_draft(const char *path, bool replaces);

/*
 * Removes this process's named drafts, just before it dies, and keeps all threads from naming or
 * moving one for the next second. Async-signal-safe. `exit` does this by itself.
 */
void lcg_remove_drafts(void);

#endif
