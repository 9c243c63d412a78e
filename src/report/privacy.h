/* What an export without source is written from. */
#ifndef LCG_REPORT_PRIVACY_H
#define LCG_REPORT_PRIVACY_H

#include "model/profile.h"

/* Makes redacted copies of profiles for this user. Free them also after a failure. */
bool lcg_private_copies(struct profile *copies, const struct profile *const *profiles, int count);
void lcg_private_copies_free(struct profile *copies, int count);

#endif
