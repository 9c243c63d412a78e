/* Moves LUA_INIT aside and back, and keeps the handover's own variables under one prefix. */
#include "os/handover.h"

#include <stdlib.h>
#include <string.h>

#include "base/text.h"
#include "os/environment.h"

#define SAVED_KEY "SAVED_"
#define SAVED HANDOVER_PREFIX SAVED_KEY

enum { MAX_NAME = 128 };

/* Renames the variables that begin with `prefix`: its first `cut` bytes become `replacement`. */
static bool move_all(const char *prefix, size_t cut, const char *replacement) {
    for (char *const *entry = lcg_variables(); entry && *entry;) {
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
        if ((replacement && !lcg_set_variable(new_name, equals + 1)) ||
            !lcg_set_variable(name, NULL)) {
            return false;
        }
        entry = lcg_variables();
    }
    return true;
}

bool lcg_handover_begin(const char *bootstrap) {
    /* Under another command, the user's own LUA_INIT is the one that it has set aside. */
    const char *init = getenv("LUA_INIT");
    if (init && strstr(init, HANDOVER_PREFIX) && !lcg_handover_end()) {
        return false;
    }
    return move_all(HANDOVER_PREFIX, 0, NULL) && move_all("LUA_INIT", 0, SAVED) &&
           lcg_set_variable("LUA_INIT", bootstrap);
}

bool lcg_handover_end(void) {
    return lcg_set_variable("LUA_INIT", NULL) && move_all(SAVED, strlen(SAVED), "") &&
           move_all(HANDOVER_PREFIX, 0, NULL);
}

bool lcg_handover_set(const char *key, const char *value) {
    char name[MAX_NAME];
    snprintf(name, sizeof name, HANDOVER_PREFIX "%s", key);
    return lcg_set_variable(name, value);
}

const char *lcg_handover_get(const char *key) {
    char name[MAX_NAME];
    snprintf(name, sizeof name, HANDOVER_PREFIX "%s=", key);
    for (char *const *entry = lcg_variables(); entry && *entry; entry++) {
        if (lcg_starts_with(*entry, name)) {
            return *entry + strlen(name);
        }
    }
    return NULL;
}

const char *lcg_handover_get_saved(const char *name) {
    char key[MAX_NAME];
    snprintf(key, sizeof key, SAVED_KEY "%s", name);
    return lcg_handover_get(key);
}
