/* Definitions that every other file may assume. */
#ifndef LCG_BASE_COMMON_H
#define LCG_BASE_COMMON_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* The id or index of nothing. */
#define NONE UINT32_MAX

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))
#define MIN(a, b) ((a) < (b) ? (a) : (b))
#define MAX(a, b) ((a) > (b) ? (a) : (b))
#define COMPARE(a, b) (((a) > (b)) - ((a) < (b)))

#define LIKELY(condition) __builtin_expect(!!(condition), 1)
#define UNLIKELY(condition) __builtin_expect(!!(condition), 0)
#define ALWAYS_INLINE static inline __attribute__((always_inline))
#define NO_INLINE __attribute__((noinline))

#ifdef _WIN32 /* with MinGW's own printf, which follows C99 */
#define PRINTF_LIKE(text, first) __attribute__((format(gnu_printf, text, first)))
#define EXPORTED __declspec(dllexport)
#else
#define PRINTF_LIKE(text, first) __attribute__((format(printf, text, first)))
#define EXPORTED __attribute__((visibility("default")))
#endif

#define OUT_OF_MEMORY "out of memory"

#endif
