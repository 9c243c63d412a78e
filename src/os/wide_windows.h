/* Text and errors, between this program and the wide-character functions of Windows. */
#ifndef LCG_OS_WIDE_WINDOWS_H
#define LCG_OS_WIDE_WINDOWS_H

#include "base/common.h"

#ifdef _WIN32

#define WIN32_LEAN_AND_MEAN
#include <windows.h>

/* These three return text for the caller to free, or NULL when memory runs out. */

/* LÖVE gives UTF-8 and luajit.exe the ANSI code page, so what is not UTF-8 is taken for that. */
wchar_t *lcg_widen(const char *text);

/* The same made absolute, in a form that may be longer than MAX_PATH. */
wchar_t *lcg_widen_path(const char *path);

/* As UTF-8. */
char *lcg_narrow(const wchar_t *text);

/* The errno that is nearest to GetLastError. */
int lcg_last_error(void);

/* In nanoseconds since 1970. */
static inline uint64_t lcg_time_of(FILETIME time) {
    const uint64_t from_1601_to_1970 = UINT64_C(116444736000000000);
    return (((uint64_t)time.dwHighDateTime << 32 | time.dwLowDateTime) - from_1601_to_1970) * 100;
}

#endif

#endif
