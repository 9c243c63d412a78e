/* Windows has no files without a name. */
#include "os/replacement.h"

#ifdef _WIN32

#include <errno.h>
#include <stdlib.h>

#include "os/file.h"
#include "os/wide_windows.h"

/* The access list of the file, for the caller to free. It stays NULL if there is none to read. */
static int read_access(const char *path, void **access) {
    wchar_t *wide = lcg_widen_path(path);
    DWORD size = 0;
    if (!wide) {
        return ENOMEM;
    }
    GetFileSecurityW(wide, DACL_SECURITY_INFORMATION, NULL, 0, &size);
    int error = size == 0                                                                 ? 0
                : !(*access = malloc(size))                                               ? ENOMEM
                : GetFileSecurityW(wide, DACL_SECURITY_INFORMATION, *access, size, &size) ? 0
                                                                                          : EPERM;
    free(wide);
    return error;
}

int lcg_create_file(const char *path, const char *model, FILE **file) {
    SECURITY_ATTRIBUTES security = {.nLength = sizeof security};
    wchar_t *wide = lcg_widen_path(path);
    int error = !wide ? ENOMEM : model ? read_access(model, &security.lpSecurityDescriptor) : 0;
    if (!error) {
        HANDLE handle =
            CreateFileW(wide, GENERIC_WRITE, FILE_SHARE_READ | FILE_SHARE_WRITE | FILE_SHARE_DELETE,
                        &security, CREATE_NEW, 0, NULL);
        error = lcg_wrap_handle(handle, "wb", file);
        if (error && handle != INVALID_HANDLE_VALUE) {
            DeleteFileW(wide);
        }
    }
    free(security.lpSecurityDescriptor);
    free(wide);
    return error;
}

int lcg_create_unnamed(const char *neighbour, const char *model, FILE **file) {
    (void)neighbour;
    (void)model;
    (void)file;
    return -1;
}

int lcg_name_file(int unnamed, const char *path) {
    (void)unnamed;
    (void)path;
    return EBADF;
}

void lcg_close_unnamed(int unnamed) {
    (void)unnamed;
}

static bool seek(HANDLE file, uint64_t offset) {
    return SetFilePointerEx(file, (LARGE_INTEGER){.QuadPart = (LONGLONG)offset}, NULL, FILE_BEGIN);
}

/* Moving the end claims the room, and changes nothing if there is none. */
static int write_over(HANDLE file, const char *bytes, size_t length) {
    enum { MOST_AT_ONCE = 1 << 24 };
    if (!seek(file, length) || !SetEndOfFile(file) || !seek(file, 0)) {
        return lcg_last_error();
    }
    for (DWORD written; length > 0; bytes += written, length -= written) {
        if (!WriteFile(file, bytes, (DWORD)MIN(length, MOST_AT_ONCE), &written, NULL)) {
            int error = lcg_last_error();
            if (seek(file, 0)) {
                SetEndOfFile(file); /* a mix of old and new could pass for a profile */
            }
            return error;
        }
    }
    return 0;
}

int lcg_write_in_place(const char *path, const char *bytes, size_t length) {
    wchar_t *wide = lcg_widen_path(path);
    if (!wide) {
        return ENOMEM;
    }
    HANDLE file = CreateFileW(wide, GENERIC_WRITE, FILE_SHARE_READ | FILE_SHARE_WRITE, NULL,
                              OPEN_EXISTING, 0, NULL);
    int error = file == INVALID_HANDLE_VALUE ? lcg_last_error() : write_over(file, bytes, length);
    if (file != INVALID_HANDLE_VALUE) {
        CloseHandle(file);
    }
    free(wide);
    return error;
}

#endif
