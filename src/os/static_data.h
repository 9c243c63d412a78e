/* Looks for a variable of another part of the program by its contents. */
#ifndef LCG_OS_STATIC_DATA_H
#define LCG_OS_STATIC_DATA_H

#include "base/common.h"

/* The first place of two words in the writable data of whatever file holds `code`, or NULL. */
const volatile uintptr_t *lcg_find_static_pair(uintptr_t code, uintptr_t first, uintptr_t second);

#endif
