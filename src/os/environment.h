/* Environment variables, as the host and the programs that it starts see them. */
#ifndef LCG_OS_ENVIRONMENT_H
#define LCG_OS_ENVIRONMENT_H

#include "base/common.h"

/* Each as NAME=VALUE, and then NULL. They last until the next change. May itself be NULL. */
char *const *lcg_variables(void);

/* A NULL value removes it. False when memory runs out. */
bool lcg_set_variable(const char *name, const char *value);

#endif
