/* A file written under a hidden name beside its target, so that it appears whole or not at all. */
#ifndef LCG_OS_DRAFT_H
#define LCG_OS_DRAFT_H

#include "os/file.h"

/* Writes a draft in the folder of `target`. On success the caller moves or removes *draft. */
int lcg_write_draft(const char *target, file_writer *writer, const void *context, char **draft);

/* Replaces the file at `path` in one step, or writes to the stream that is there. */
int lcg_replace_file(const char *path, file_writer *writer, const void *context);

#endif
