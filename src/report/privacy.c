/* Makes copies of profiles without the user's home folder and the text of string chunks. */
#include "report/privacy.h"

#include <errno.h>
#include <stdlib.h>

#include "model/redaction.h"
#include "os/file.h"

bool lcg_private_copies(struct profile *copies, const struct profile *const *profiles, int count) {
    /* A profile's root has no links in it, and the home folder may have. */
    char *home = lcg_home_folder(), *real_home = home ? lcg_real_path(home) : NULL;
    bool ok = home && (real_home || errno != ENOMEM);
    struct redaction redaction = {.homes = {home, real_home}};
    for (int at = 0; at < count; at++) {
        ok &= lcg_redact(&redaction, &copies[at], profiles[at]);
    }
    lcg_strings_free(&redaction.chunks);
    free(real_home);
    free(home);
    return ok;
}

void lcg_private_copies_free(struct profile *copies, int count) {
    for (int at = 0; at < count; at++) {
        lcg_strings_free(&copies[at].strings);
    }
}
