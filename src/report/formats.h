/* Every format that we write. */
#ifndef LCG_REPORT_FORMATS_H
#define LCG_REPORT_FORMATS_H

#include "base/error.h"
#include "format/format.h"

#define FORMAT_NAMES "callgrind, folded, samples, html, speedscope, pprof or chrome"

#define NO_SOURCE_HELP "leave out source, string chunks' text and the home folder"

/* These two give NULL if there is none. */
const struct format *lcg_format_at(size_t index);
const struct format *lcg_format_named(const char *name);

/* By the ending, and else callgrind. The path may be NULL. */
const struct format *lcg_format_of_path(const char *path);

/* Whether the text begins as one of our files does. Folded stacks have no such mark. */
bool lcg_has_signature(const char *text);

/* Fails, and says how to record what is missing, if the profile cannot truly give that format. */
bool lcg_format_accepts(const struct format *format, const struct profile *profile,
                        struct error *error);

#endif
