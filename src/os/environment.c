#include "os/environment.h"

#ifndef _WIN32

#include <stdlib.h>

extern char **environ; /* NOLINT(readability-redundant-declaration): only glibc declares it */

char *const *lcg_variables(void) {
    return environ;
}

bool lcg_set_variable(const char *name, const char *value) {
    return (value ? setenv(name, value, 1) : unsetenv(name)) == 0;
}

#endif
