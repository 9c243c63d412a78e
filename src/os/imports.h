/*
 * Leads the calls that other loaded objects make of a library function to one of ours, by changing
 * the addresses that the dynamic linker has given them. Calls within the function's own object, and
 * within ours, stay as they are. This is never undone: the module stays loaded.
 */
#ifndef LCG_OS_IMPORTS_H
#define LCG_OS_IMPORTS_H

#include "base/common.h"

#if defined(__linux__) && (defined(__x86_64__) || defined(__aarch64__))
#define CAN_REDIRECT_IMPORTS 1
#else
#define CAN_REDIRECT_IMPORTS 0
#endif

struct import {
    const char *name;
    uintptr_t original, replacement;
};

/* How many objects had been loaded when a list was last seen to. Starts as 0. */
typedef _Atomic(unsigned long long) load_count;

/* Each list has its own `loads_seen`. Returns at once unless an object has been loaded since. */
void lcg_redirect_imports(const struct import *imports, size_t count, load_count *loads_seen);

#endif
