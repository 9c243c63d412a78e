/*
 * States an invariant. Only test builds check it (configure --enable-assertions), since the module
 * must never abort its host.
 */
#ifndef LCG_BASE_ASSERTION_H
#define LCG_BASE_ASSERTION_H

#ifdef LCG_ASSERTIONS
#include <assert.h>
#define ASSERT(condition) assert(condition)
#else
#define ASSERT(condition) ((void)0)
#endif

#endif
