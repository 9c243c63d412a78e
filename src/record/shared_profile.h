/* A profile with a count of its holders. A finalizer may drop one while a method is reading it. */
#ifndef LCG_RECORD_SHARED_PROFILE_H
#define LCG_RECORD_SHARED_PROFILE_H

#include "model/profile.h"

/* An empty one with one holder, or NULL when memory runs out. */
struct profile *lcg_shared_profile_new(void);

/* Stands for one that there was no memory for. */
extern const struct profile lcg_no_profile;

/* Returns the profile. */
const struct profile *lcg_shared_profile_hold(const struct profile *profile);

/* It may be NULL, or lcg_no_profile. */
void lcg_shared_profile_release(const struct profile *profile);

#endif
