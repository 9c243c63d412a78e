/* The callgrind format. docs/internals/file-format.md describes the `#lcg` comments that we add. */
#ifndef LCG_FORMAT_CALLGRIND_H
#define LCG_FORMAT_CALLGRIND_H

#include "base/output.h"
#include "format/lines.h"
#include "model/profile.h"

/* With xdebug.profiler_append, a line that begins so comes before each run. */
#define XDEBUG_BANNER "==== NEW PROFILING FILE"

#define CALLGRIND_CREATOR "lua-callgrind"
enum { CALLGRIND_EXTENSION_VERSION = 2 };

void lcg_write_callgrind(struct output *out, const struct profile *profile);

/* False after rejecting a line. The profile may have failed either way. */
bool lcg_read_callgrind(struct lines *lines, struct profile *profile, bool *proved_whole);

#endif
