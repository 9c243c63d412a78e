/* Names a function whose source says nothing, such as one in C, by where it is stored. */
#ifndef LCG_RECORD_STATE_PATHS_H
#define LCG_RECORD_STATE_PATHS_H

#include "base/output.h"
#include "record/state/scan.h"

/*
 * Both are given the first link to the function. They write a path that is true of every use of
 * it, or a bare key, or nothing. `closure` is the only one that has run, or NULL.
 */
void lcg_put_native_path(struct output *name, struct scan *scan, uint32_t first);
void lcg_put_lua_path(struct output *name, struct scan *scan, uint32_t first, const void *closure);

#endif
