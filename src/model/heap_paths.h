/*
 * In a heap profile each function is a *path* from a root, such as _G;Game;entities;[*], and calls
 * the paths that go on from it. Its own costs lie in one "file" for each type, such as [table].
 */
#ifndef LCG_MODEL_HEAP_PATHS_H
#define LCG_MODEL_HEAP_PATHS_H

#include <string.h>

#include "model/profile.h"

#define FILE_HEAP "[heap]" /* of every path */
#define PATH_SEPARATOR ';'

/* The roots. */
#define STEP_GLOBALS "_G"
#define STEP_MODULES "package.loaded"
#define STEP_REGISTRY "(registry)"
#define STEP_STACK "(stack)"
#define STEP_VM "(VM)"
#define STEP_PROFILER "(profiler)"
#define STEP_UNEXPLAINED "(unexplained)"

/* The steps that are no names in the program. */
#define STEP_ANY "[*]"
#define STEP_KEY "(key)"
#define STEP_METATABLE "(metatable)"
#define STEP_ENVIRONMENT "(environment)"
#define STEP_USER_VALUE "(user value)"
#define STEP_UPVALUE "(upvalue)"
#define STEP_COMPILED "(compiled code)"
#define STEP_TEMPORARY "(temporary)"

static inline bool lcg_is_heap(const struct profile *profile) {
    return profile->mode == MODE_HEAP;
}

static inline const char *lcg_last_step(const char *path) {
    const char *separator = strrchr(path, PATH_SEPARATOR);
    return separator ? separator + 1 : path;
}

/*
 * Takes the own costs of the profiler and the VM out of a heap profile. LuaJIT's traces come and
 * go, and would pass for a leak or hide one.
 */
void lcg_leave_out_upkeep(struct profile *profile);

#endif
