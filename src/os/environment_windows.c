/* Reads and sets environment variables on Windows, where each C runtime has a copy of them. */
#include "os/environment.h"

#ifdef _WIN32

#include <stdlib.h>
#include <wchar.h>

#include "base/output.h"
#include "os/wide_windows.h"

static char **as_utf8;

static void forget(void) {
    for (char **entry = as_utf8; entry && *entry; entry++) {
        free(*entry);
    }
    free((void *)as_utf8);
    as_utf8 = NULL;
}

char *const *lcg_variables(void) {
    wchar_t *block = as_utf8 ? NULL : GetEnvironmentStringsW();
    if (!block) {
        return as_utf8;
    }
    size_t count = 0;
    for (const wchar_t *entry = block; *entry; entry += wcslen(entry) + 1) {
        count++;
    }
    as_utf8 = calloc(count + 1, sizeof *as_utf8);
    count = 0;
    for (const wchar_t *entry = block; as_utf8 && *entry; entry += wcslen(entry) + 1) {
        if (!(as_utf8[count++] = lcg_narrow(entry))) {
            forget();
        }
    }
    FreeEnvironmentStringsW(block);
    return as_utf8;
}

/* Each C runtime has a copy of its own, and the host's runtime need not be ours. */
static void tell_runtimes(const wchar_t *entry) {
    static const wchar_t *const runtimes[] = {L"msvcrt.dll", L"ucrtbase.dll", L"msvcr120.dll"};
    for (size_t at = 0; at < COUNT_OF(runtimes); at++) {
        HMODULE runtime = GetModuleHandleW(runtimes[at]);
        FARPROC put = runtime ? GetProcAddress(runtime, "_wputenv") : NULL;
        if (put) {
            ((int (*)(const wchar_t *))(void (*)(void))put)(entry);
        }
    }
}

bool lcg_set_variable(const char *name, const char *value) {
    struct output text = {0};
    lcg_printf(&text, "%s=%s", name, value ? value : "");
    wchar_t *entry = text.error ? NULL : lcg_widen(lcg_output_text(&text));
    lcg_output_close(&text);
    if (!entry) {
        return false;
    }
    tell_runtimes(entry);
    wchar_t *equals = wcschr(entry, '=');
    *equals = '\0';
    bool done = SetEnvironmentVariableW(entry, value ? equals + 1 : NULL) || !value;
    free(entry);
    forget();
    return done;
}

#endif
