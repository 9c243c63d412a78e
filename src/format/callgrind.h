/*
 * The callgrind format. docs/file-format.md describes the `#lcg` comments that we add to it:
 *
 *   #lcg version 2
 *   #lcg function ID LINE TWIN CONTEXT NAME_BYTES [LEVEL]
 *   #lcg origin ID SOURCE TEXT [NAME]
 *   #lcg resumed
 *   #lcg nested ID COST...
 *   #lcg omitted CALLER LINE CALLEE COST...
 *   #lcg repeated CALLER LINE CALLEE COST...
 *   #lcg states ID SAMPLES...
 *   #lcg jit REASON TIMES BLACKLISTINGS INTERPRETED COMPILING LINE DETAIL [FILE]
 *   #lcg stacks [lines]
 *   #lcg stack PARENT ID LINE COST...
 *   #lcg samples
 *   #lcg sample STACK WEIGHT STATE [TEXT]
 */
#ifndef LCG_FORMAT_CALLGRIND_H
#define LCG_FORMAT_CALLGRIND_H

#include "base/output.h"
#include "format/lines.h"
#include "model/profile.h"

#define CALLGRIND_CREATOR "lua-callgrind"
enum { CALLGRIND_EXTENSION_VERSION = 2 };

void lcg_write_callgrind(struct output *out, const struct profile *profile);

/* False after rejecting a line. The profile may have failed either way. */
bool lcg_read_callgrind(struct lines *lines, struct profile *profile, bool *proved_whole);

#endif
