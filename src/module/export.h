/* Writes a profile on request, alike for Lua code and for a host. */
#ifndef LCG_MODULE_EXPORT_H
#define LCG_MODULE_EXPORT_H

#include "module/options.h"
#include "record/profiler.h"

struct export_options {
    const struct format *format; /* NULL for the one that the file's ending names */
    const char *event;           /* NULL for the first */
    bool overwrite, omits_source;
};

/* These read a table, or nothing, and may raise an error. The second is for text in memory. */
void lcg_read_file_options(lua_State *L, int index, struct export_options *options);
void lcg_read_text_options(lua_State *L, int index, struct export_options *options);

/* False if the profile lacks the event. */
bool lcg_choose_export(struct export *export, const struct profile *profile,
                       const struct export_options *options, struct error *error);

/* Returns the path written, for the caller to free, or NULL. */
char *lcg_write_export(struct profiler *profiler, const struct export *export, const char *file,
                       const struct export_options *options, struct error *error);

#endif
