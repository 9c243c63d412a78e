/* Takes the text of string chunks, and home folders, out of every text in a profile. */
#ifndef LCG_MODEL_REDACTION_H
#define LCG_MODEL_REDACTION_H

#include "model/profile.h"

/* Profiles that share one give the same number to the same chunk. Free `chunks` at the end. */
struct redaction {
    const char *homes[2]; /* spellings of the user's own, or NULL; the usual places count anyway */
    struct strings chunks;
};

/*
 * `[string "text"]` becomes `[string #1]`, and a home folder `~`. All ids stay as they are, and the
 * copy shares all but its `strings`: free those alone, also after a failure for want of memory.
 */
bool lcg_redact(struct redaction *redaction, struct profile *copy, const struct profile *profile);

#endif
