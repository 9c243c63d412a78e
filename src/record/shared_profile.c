/* Keeps the count beside the profile. An exit handler may change it from another thread. */
#include "record/shared_profile.h"

#include <stdatomic.h>
#include <stdlib.h>

struct shared_profile {
    struct profile profile;
    atomic_uint holders;
};

const struct profile lcg_no_profile = {.failure = OUT_OF_MEMORY};

struct profile *lcg_shared_profile_new(void) {
    struct shared_profile *shared = calloc(1, sizeof *shared);
    if (shared) {
        shared->holders = 1;
        lcg_profile_init(&shared->profile);
    }
    return (struct profile *)shared;
}

const struct profile *lcg_shared_profile_hold(const struct profile *profile) {
    ((struct shared_profile *)profile)->holders++;
    return profile;
}

void lcg_shared_profile_release(const struct profile *profile) {
    struct shared_profile *shared = (struct shared_profile *)profile;
    if (profile && profile != &lcg_no_profile && --shared->holders == 0) {
        lcg_profile_free(&shared->profile);
        free(shared);
    }
}
