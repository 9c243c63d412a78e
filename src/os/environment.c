/* Reads and sets environment variables on POSIX systems. */
#include "os/environment.h"

#ifndef _WIN32

#include <stdlib.h>

#ifdef __APPLE__ /* where only the program itself can name `environ` */
#include <crt_externs.h>
#define environ (*_NSGetEnviron())
#else
extern char **environ; /* NOLINT(readability-redundant-declaration): only glibc declares it */
#endif

char *const *lcg_variables(void) {
    return environ;
}

bool lcg_set_variable(const char *name, const char *value) {
    return (value ? setenv(name, value, 1) : unsetenv(name)) == 0;
}

#endif
