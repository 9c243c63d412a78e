/* The paths made here are UTF-8. Windows takes either slash, so they have the one of POSIX. */
#include "os/file.h"

#ifdef _WIN32

#include <errno.h>
#include <fcntl.h>
#include <io.h>
#include <stdlib.h>
#include <string.h>
#include <wchar.h>

#include "base/text.h"
#include "os/wide_windows.h"

enum { SHARE_ALL = FILE_SHARE_READ | FILE_SHARE_WRITE | FILE_SHARE_DELETE };

static FILE *standard_stream(const char *path) {
    return lcg_equal(path, "/dev/stdout") ? stdout : lcg_equal(path, "/dev/stderr") ? stderr : NULL;
}

/* Both of these leave the cause of a failure to lcg_last_error. */

static HANDLE open_path(const char *path, DWORD access, DWORD creation) {
    wchar_t *wide = lcg_widen_path(path);
    HANDLE file =
        wide ? CreateFileW(wide, access, SHARE_ALL, NULL, creation, 0, NULL) : INVALID_HANDLE_VALUE;
    DWORD cause = wide ? GetLastError() : ERROR_OUTOFMEMORY;
    free(wide);
    SetLastError(cause);
    return file;
}

static DWORD attributes_of(const char *path) {
    wchar_t *wide = lcg_widen_path(path);
    bool is_device = wide && wcsncmp(wide, L"\\\\.\\", 4) == 0;
    DWORD attributes = !wide       ? INVALID_FILE_ATTRIBUTES
                       : is_device ? FILE_ATTRIBUTE_DEVICE
                                   : GetFileAttributesW(wide);
    DWORD cause = wide ? GetLastError() : ERROR_OUTOFMEMORY;
    free(wide);
    SetLastError(cause);
    return attributes;
}

/* Such a file may be reported as merely absent. */
static bool has_overlong_name(const char *path) {
    enum { LONGEST_NAME = 255 };
    wchar_t *name = lcg_widen(lcg_base_name(path));
    bool is_overlong = name && wcslen(name) > LONGEST_NAME;
    free(name);
    return is_overlong;
}

int lcg_file_kind(const char *path, enum file_kind *kind) {
    DWORD attributes = standard_stream(path) ? FILE_ATTRIBUTE_DEVICE : attributes_of(path);
    if (attributes == INVALID_FILE_ATTRIBUTES) {
        *kind = FILE_ABSENT;
        int error = lcg_last_error();
        return has_overlong_name(path) ? ENAMETOOLONG : error == ENOENT ? 0 : error;
    }
    *kind = attributes & FILE_ATTRIBUTE_DIRECTORY ? FILE_FOLDER
            : attributes & FILE_ATTRIBUTE_DEVICE  ? FILE_STREAM
                                                  : FILE_REGULAR;
    return 0;
}

bool lcg_file_version(const char *path, struct file_version *version) {
    WIN32_FILE_ATTRIBUTE_DATA data;
    wchar_t *wide = lcg_widen_path(path);
    bool is_file = wide && GetFileAttributesExW(wide, GetFileExInfoStandard, &data) &&
                   !(data.dwFileAttributes & (FILE_ATTRIBUTE_DIRECTORY | FILE_ATTRIBUTE_DEVICE));
    free(wide);
    if (is_file) {
        *version = (struct file_version){
            MAX(lcg_time_of(data.ftLastWriteTime), lcg_time_of(data.ftCreationTime)),
            (uint64_t)data.nFileSizeHigh << 32 | data.nFileSizeLow, 0};
    }
    return is_file;
}

char *lcg_working_folder(void) {
    wchar_t *wide = _wgetcwd(NULL, 0);
    char *folder = wide ? lcg_narrow(wide) : NULL;
    free(wide);
    bool is_literal = folder && lcg_starts_with(folder, "\\\\?\\");
    for (char *at = folder; at && !is_literal && (at = strchr(at, '\\'));) {
        *at = '/';
    }
    return folder;
}

bool lcg_path_is_absolute(const char *path) {
    return path[0] == '/' || path[0] == '\\' || (path[0] && path[1] == ':');
}

static void put_as_utf8(struct output *out, const char *text) {
    wchar_t *wide = lcg_widen(text);
    char *narrow = wide ? lcg_narrow(wide) : NULL;
    if (narrow) {
        lcg_put(out, narrow);
    } else {
        lcg_output_fail(out);
    }
    free(narrow);
    free(wide);
}

/* The two may differ in their encoding. */
char *lcg_path_join(const char *folder, const char *path) {
    struct output joined = {0};
    if (folder && *folder && !lcg_path_is_absolute(path)) {
        put_as_utf8(&joined, folder);
        lcg_put(&joined, *lcg_base_name(lcg_output_text(&joined)) ? "/" : "");
    }
    put_as_utf8(&joined, path);
    return lcg_output_take(&joined);
}

char *lcg_real_path(const char *path) {
    wchar_t *wide = lcg_widen_path(path), real[4096];
    if (!wide) {
        errno = ENOMEM;
        return NULL;
    }
    HANDLE file =
        CreateFileW(wide, 0, SHARE_ALL, NULL, OPEN_EXISTING, FILE_FLAG_BACKUP_SEMANTICS, NULL);
    free(wide);
    DWORD length = 0;
    if (file != INVALID_HANDLE_VALUE) {
        length = GetFinalPathNameByHandleW(file, real, COUNT_OF(real), 0);
        CloseHandle(file);
    }
    errno = ENOENT;
    return length > 0 && length < COUNT_OF(real) ? lcg_narrow(real) : NULL;
}

char *lcg_follow_links(const char *path) {
    DWORD attributes = attributes_of(path);
    bool is_link =
        attributes != INVALID_FILE_ATTRIBUTES && attributes & FILE_ATTRIBUTE_REPARSE_POINT;
    char *target = is_link ? lcg_real_path(path) : NULL;
    return target ? target : lcg_copy_text(path);
}

bool lcg_file_exists(const char *path) {
    return attributes_of(path) != INVALID_FILE_ATTRIBUTES;
}

char *lcg_home_folder(void) {
    const wchar_t *home = _wgetenv(L"USERPROFILE");
    return lcg_narrow(home ? home : L"");
}

int lcg_wrap_handle(void *handle, const char *mode, FILE **file) {
    if (handle == INVALID_HANDLE_VALUE) {
        return lcg_last_error();
    }
    int descriptor = _open_osfhandle((intptr_t)handle, _O_BINARY | _O_NOINHERIT);
    if (descriptor < 0) {
        CloseHandle(handle);
        return EMFILE;
    }
    if (!(*file = _fdopen(descriptor, mode))) {
        _close(descriptor);
        return ENOMEM;
    }
    return 0;
}

int lcg_open_to_read(const char *path, FILE **file) {
    enum file_kind kind;
    if (lcg_file_kind(path, &kind) == 0 && kind == FILE_FOLDER) {
        return EISDIR;
    }
    return lcg_wrap_handle(open_path(path, GENERIC_READ, OPEN_EXISTING), "rb", file);
}

int lcg_read_file(const char *path, size_t limit, struct output *content) {
    enum file_kind kind;
    FILE *file = NULL;
    int error = lcg_file_kind(path, &kind);
    if (error || (error = kind == FILE_STREAM ? EINVAL : lcg_open_to_read(path, &file))) {
        return error;
    }
    while (!error && !feof(file)) {
        char block[4096];
        lcg_put_bytes(content, block, fread(block, 1, sizeof block, file));
        error = ferror(file) ? EIO : content->length > limit ? EFBIG : content->error;
    }
    fclose(file);
    return error;
}

int lcg_check_writable(const char *path) {
    DWORD attributes = attributes_of(path);
    return attributes != INVALID_FILE_ATTRIBUTES && attributes & FILE_ATTRIBUTE_READONLY ? EACCES
                                                                                         : 0;
}

int lcg_open_stream(const char *path, FILE **file) {
    FILE *stream = standard_stream(path);
    if (!stream) {
        return lcg_wrap_handle(open_path(path, GENERIC_WRITE, OPEN_EXISTING), "wb", file);
    }
    fflush(stream);
    HANDLE self = GetCurrentProcess(), copy;
    HANDLE shared = GetStdHandle(stream == stdout ? STD_OUTPUT_HANDLE : STD_ERROR_HANDLE);
    return DuplicateHandle(self, shared, self, &copy, 0, FALSE, DUPLICATE_SAME_ACCESS)
               ? lcg_wrap_handle(copy, "wb", file)
               : EBADF;
}

int lcg_write_and_close(FILE *file, file_writer *writer, const void *context) {
    struct output out = {.file = file};
    writer(&out, context);
    int error = lcg_output_close(&out);
    return fclose(file) != 0 && !error ? errno : error;
}

/* A virus scanner or an indexer holds a new file open for a moment, and then it cannot move. */
static int move(const char *from, const char *to, DWORD flags) {
    enum { TRIES = 10, PAUSE_MILLISECONDS = 10 };
    wchar_t *wide_from = lcg_widen_path(from), *wide_to = lcg_widen_path(to);
    int error = wide_from && wide_to ? EACCES : ENOMEM;
    for (int tried = 0; error == EACCES && tried < TRIES; tried++) {
        if (tried > 0) {
            Sleep(PAUSE_MILLISECONDS);
        }
        error = MoveFileExW(wide_from, wide_to, flags) ? 0 : lcg_last_error();
    }
    free(wide_from);
    free(wide_to);
    return error;
}

int lcg_move_to_new(const char *from, const char *to) {
    return move(from, to, 0);
}

int lcg_move_over(const char *from, const char *to) {
    return move(from, to, MOVEFILE_REPLACE_EXISTING);
}

void lcg_remove_file(const char *path) {
    wchar_t *wide = lcg_widen_path(path);
    if (wide) {
        DeleteFileW(wide);
    }
    free(wide);
}

#endif
