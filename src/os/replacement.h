/* The system's ways to make a file that takes another's place. An int is 0 or an errno. */
#ifndef LCG_OS_REPLACEMENT_H
#define LCG_OS_REPLACEMENT_H

#include <stdio.h>

/*
 * Creates a file, or fails with EEXIST. If there is a file at `model`, which may be NULL, the new
 * one has its owner and permissions and was never more open; where that cannot be, this gives
 * EPERM.
 */
int lcg_create_file(const char *path, const char *model, FILE **file);

/* The same without a name, in the folder of `neighbour`. Returns a second descriptor, or -1. */
int lcg_create_unnamed(const char *neighbour, const char *model, FILE **file);

/* Fails with EEXIST if `path` is taken. */
int lcg_name_file(int unnamed, const char *path);
void lcg_close_unnamed(int unnamed);

/* Gives an existing file new content. If there is no room for that, it keeps the old. */
int lcg_write_in_place(const char *path, const char *bytes, size_t length);

#endif
