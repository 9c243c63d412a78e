#include "os/handover.h"

#include <stdlib.h>
#include <string.h>

#include "base/text.h"

extern char **environ; /* NOLINT(readability-redundant-declaration): only glibc declares it */

#define SAVED HANDOVER_PREFIX "SAVED_"

enum { MAX_NAME = 128 };

/* Renames the variables that begin with `prefix`: its first `cut` bytes become `replacement`. */
static bool move_all(const char *prefix, size_t cut, const char *replacement) {
    for (char **entry = environ; entry && *entry;) {
        const char *equals = strchr(*entry, '=');
        if (!equals || !lcg_starts_with(*entry, prefix) || equals - *entry >= MAX_NAME) {
            entry++;
            continue;
        }
        char name[MAX_NAME], new_name[2 * MAX_NAME];
        snprintf(name, sizeof name, "%.*s", (int)(equals - *entry), *entry);
        if (replacement) {
            snprintf(new_name, sizeof new_name, "%s%s", replacement, name + cut);
        }
        if ((replacement && setenv(new_name, equals + 1, 1) != 0) || unsetenv(name) != 0) {
            return false;
        }
        entry = environ;
    }
    return true;
}

bool lcg_handover_begin(const char *bootstrap) {
    return move_all(HANDOVER_PREFIX, 0, NULL) && move_all("LUA_INIT", 0, SAVED) &&
           setenv("LUA_INIT", bootstrap, 1) == 0;
}

bool lcg_handover_end(void) {
    return unsetenv("LUA_INIT") == 0 && move_all(SAVED, strlen(SAVED), "") &&
           move_all(HANDOVER_PREFIX, 0, NULL);
}

bool lcg_handover_set(const char *key, const char *value) {
    char name[MAX_NAME];
    snprintf(name, sizeof name, HANDOVER_PREFIX "%s", key);
    return setenv(name, value, 1) == 0;
}

const char *lcg_handover_get(const char *key) {
    char name[MAX_NAME];
    snprintf(name, sizeof name, HANDOVER_PREFIX "%s", key);
    return getenv(name);
}
