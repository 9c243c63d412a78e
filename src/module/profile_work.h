/* How a profile's methods get at it, and free their memory whatever error is raised. */
#ifndef LCG_MODULE_PROFILE_WORK_H
#define LCG_MODULE_PROFILE_WORK_H

#include "module/export.h"
#include "report/top_layout.h"

/* What a method holds while it pushes its results, which may raise an error. */
struct work {
    void (*perform)(lua_State *L, struct work *work); /* pushes one value */
    const struct profile *profile;
    struct export_options options; /* every method takes its event from here */
    struct top_options top;
    const char *file;

    struct profile copy;
    struct summary summary;
    struct top gathered;
    struct output text;
    char *path;
    struct error error;
};

/* Does the work on the profile that is the first argument. Returns 1, for the value pushed. */
int lcg_work_on_self(lua_State *L, struct work *work);

/* The C function that the work runs in, which profiles must hide. */
int lcg_perform_work(lua_State *L);

/* Raises the failure, unless it is NULL. */
void lcg_check_work(lua_State *L, const char *failure);

#endif
