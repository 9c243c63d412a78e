/* Paths as text, from whichever system. Nothing here looks at a disk. */
#ifndef LCG_BASE_PATH_H
#define LCG_BASE_PATH_H

#include "base/common.h"

/* Whether it begins with a slash, a backslash or a drive. */
bool lcg_is_rooted(const char *path);

/*
 * `path` as seen from `folder`, which may be NULL, with slashes alone and no "." or "x/..". For the
 * caller to free; NULL when memory runs out.
 */
char *lcg_direct_path(const char *folder, const char *path);

/* The rest of a direct path that lies in that folder, or NULL. */
const char *lcg_path_below(const char *folder, const char *path);

/* Whether the path is `ending`, or ends in it after a slash. */
bool lcg_ends_in_path(const char *path, const char *ending);

#endif
