/* Heap profiles, as the module sees them. They need no profiler, whose memory would be in them. */
#ifndef LCG_RECORD_HEAP_H
#define LCG_RECORD_HEAP_H

#include "record/profiler.h"

struct heap_outcome {
    char *path;         /* to free, or NULL */
    bool has_collected; /* which it cannot in a finalizer */
};

/*
 * Collects, walks the heap and writes the file. Returns the profile, for the caller to release, or
 * NULL. It runs finalizers, and raises no error. `methods` is the
 * table of those of profile objects, which count as the profiler's own.
 */
const struct profile *lcg_profile_heap(lua_State *L, const struct heap_options *options,
                                       const void *methods, struct heap_outcome *outcome,
                                       struct error *error);

/* The C functions that it calls, which profiles must hide. It ends in NULL. */
extern const lua_CFunction lcg_heap_helpers[];

#endif
