/* How reports spell paths and functions. */
#ifndef LCG_REPORT_PLACES_H
#define LCG_REPORT_PLACES_H

#include "base/output.h"
#include "model/summary.h"

/* Without a leading "./", which typed paths, other tools' files and format version 1 may have. */
const char *lcg_tidy_path(const char *path);

/* False for "[C]", "???" and code that was loaded from a string. */
bool lcg_names_a_file(const char *path);

/* These spell into `buffer`, unescaped, and return its text. A line of 0 is left out. */
const char *lcg_spell_function(struct output *buffer, const struct summary *summary, uint32_t id);
const char *lcg_spell_place(struct output *buffer, const char *file, uint32_t line);

/* Where a function is defined: for compiled code without a source file, its object. */
const char *lcg_spell_definition(struct output *buffer, const struct profile *profile, uint32_t id);

#endif
