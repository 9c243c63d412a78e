/* Converts between UTF-8 and the wide text of Windows, and from its errors to errno. */
#include "os/wide_windows.h"

#ifdef _WIN32

#include <errno.h>
#include <stdlib.h>
#include <wchar.h>

wchar_t *lcg_widen(const char *text) {
    bool is_utf8 = MultiByteToWideChar(CP_UTF8, MB_ERR_INVALID_CHARS, text, -1, NULL, 0) > 0;
    UINT page = is_utf8 ? CP_UTF8 : CP_ACP;
    int count = MultiByteToWideChar(page, 0, text, -1, NULL, 0);
    wchar_t *wide = calloc((size_t)count + 1, sizeof *wide);
    if (wide) {
        MultiByteToWideChar(page, 0, text, -1, wide, count);
    }
    return wide;
}

char *lcg_narrow(const wchar_t *text) {
    int size = WideCharToMultiByte(CP_UTF8, 0, text, -1, NULL, 0, NULL, NULL);
    char *narrow = calloc((size_t)size + 1, 1);
    if (narrow) {
        WideCharToMultiByte(CP_UTF8, 0, text, -1, narrow, size, NULL, NULL);
    }
    return narrow;
}

wchar_t *lcg_widen_path(const char *path) {
    enum { PREFIX_ROOM = 8 };
    wchar_t *given = lcg_widen(path);
    DWORD room = given ? GetFullPathNameW(given, 0, NULL, NULL) : 0;
    wchar_t *full = room ? calloc(PREFIX_ROOM + room, sizeof *full) : NULL;
    DWORD length = full ? GetFullPathNameW(given, room, full, NULL) : 0;
    if (length == 0 || length >= room) {
        free(full);
        return given;
    }
    free(given);
    bool is_share = full[0] == '\\', has_prefix = is_share && wcschr(L"?.", full[2]);
    if (length >= MAX_PATH && !has_prefix) {
        const wchar_t *prefix = is_share ? L"\\\\?\\UNC" : L"\\\\?\\";
        wmemmove(full + wcslen(prefix), full + is_share, length + 1 - is_share);
        wmemcpy(full, prefix, wcslen(prefix));
    }
    return full;
}

int lcg_last_error(void) {
    switch (GetLastError()) {
    case ERROR_FILE_NOT_FOUND:
    case ERROR_PATH_NOT_FOUND:
    case ERROR_INVALID_DRIVE:
    case ERROR_BAD_NETPATH:
    case ERROR_BAD_NET_NAME:
        return ENOENT;
    case ERROR_FILE_EXISTS:
    case ERROR_ALREADY_EXISTS:
        return EEXIST;
    case ERROR_ACCESS_DENIED:
    case ERROR_SHARING_VIOLATION:
    case ERROR_LOCK_VIOLATION:
        return EACCES;
    case ERROR_INVALID_NAME:
    case ERROR_BAD_PATHNAME:
        return EINVAL;
    case ERROR_DISK_FULL:
    case ERROR_HANDLE_DISK_FULL:
        return ENOSPC;
    case ERROR_NOT_ENOUGH_MEMORY:
    case ERROR_OUTOFMEMORY:
        return ENOMEM;
    case ERROR_FILENAME_EXCED_RANGE:
        return ENAMETOOLONG;
    case ERROR_DIRECTORY:
        return ENOTDIR;
    case ERROR_WRITE_PROTECT:
        return EROFS;
    case ERROR_NOT_SAME_DEVICE:
        return EXDEV;
    case ERROR_BAD_EXE_FORMAT:
        return ENOEXEC;
    default:
        return EIO;
    }
}

#endif
