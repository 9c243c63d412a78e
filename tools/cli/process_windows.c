/* The Windows form of process.h. */
#include "process.h"

#ifdef _WIN32

#include <errno.h>
#include <fcntl.h>
#include <io.h>
#include <stdlib.h>
#include <string.h>
#include <wchar.h>

#include "base/text.h"
#include "cli.h"
#include "os/system.h"
#include "os/wide_windows.h"

#include <shellapi.h> /* needs windows.h */

/* The runtime's own reading of the command line, which no header declares. */
int __wgetmainargs(int *count, wchar_t ***words, wchar_t ***variables, int expands, int *mode);

enum { PATH_ROOM = 32768 };

static UINT users_code_page;

static void *needed(void *memory) {
    if (!memory) {
        cli_die(OUT_OF_MEMORY);
    }
    return memory;
}

void process_end(void) {
    SetConsoleOutputCP(users_code_page);
}

char **process_begin(int *argc, char **argv) {
    _setmode(_fileno(stdin), _O_BINARY);
    _setmode(_fileno(stdout), _O_BINARY);
    _setmode(_fileno(stderr), _O_BINARY);
    users_code_page = GetConsoleOutputCP();
    SetConsoleOutputCP(CP_UTF8);
    atexit(process_end);

    /* No shell expands * here. A script's own arguments stay as they are. */
    bool expands = *argc > 1 && !lcg_equal(argv[1], "run");
    wchar_t **words, **variables;
    if (__wgetmainargs(argc, &words, &variables, expands, &(int){0}) != 0) {
        cli_die(OUT_OF_MEMORY);
    }
    argv = needed(calloc((size_t)*argc + 1, sizeof *argv));
    for (int at = 0; at < *argc; at++) {
        argv[at] = needed(lcg_narrow(words[at]));
    }
    return argv;
}

static void (*last_clean_up)(void);

static BOOL WINAPI on_console_event(DWORD event) {
    (void)event;
    last_clean_up();
    process_end();
    return FALSE;
}

void process_on_fatal_signal(void (*clean_up)(void)) {
    last_clean_up = clean_up;
    SetConsoleCtrlHandler(on_console_event, TRUE);
}

bool process_shows_escapes(FILE *stream) {
    HANDLE console = (HANDLE)_get_osfhandle(_fileno(stream));
    DWORD mode;
    return GetConsoleMode(console, &mode) &&
           SetConsoleMode(console, mode | ENABLE_VIRTUAL_TERMINAL_PROCESSING);
}

/* A script is no program here. */
char *process_find(const char *name) {
    (void)name;
    return NULL;
}

bool process_can_find(const char *name) {
    wchar_t *wide = needed(lcg_widen(name));
    bool found = SearchPathW(NULL, wide, L".exe", 0, NULL, NULL) > 0;
    free(wide);
    return found;
}

static bool fits_code_page(const wchar_t *text) {
    BOOL is_lossy = FALSE;
    if (GetACP() != CP_UTF8) {
        WideCharToMultiByte(CP_ACP, WC_NO_BEST_FIT_CHARS, text, -1, NULL, 0, NULL, &is_lossy);
    }
    return !is_lossy;
}

char *process_own_folder(void) {
    static wchar_t path[PATH_ROOM];
    wchar_t *slash = GetModuleFileNameW(NULL, path, PATH_ROOM) ? wcsrchr(path, '\\') : NULL;
    if (!slash) {
        return NULL;
    }
    slash[1] = '\0';
    /* Lua is to load the module from here, and knows the ANSI code page alone. */
    if (!fits_code_page(path)) {
        GetShortPathNameW(path, path, PATH_ROOM);
    }
    return lcg_narrow(path);
}

/* As the C runtime reads it: backslashes are doubled only before a quotation mark. */
static void put_argument(struct output *out, const char *word) {
    lcg_put_char(out, '"');
    for (const char *at = word; *at; at++) {
        char after_backslashes = at[strspn(at, "\\")];
        if (after_backslashes == '"' || after_backslashes == '\0') {
            lcg_put_char(out, '\\');
        }
        lcg_put_char(out, *at);
    }
    lcg_put(out, "\" ");
}

/* The console sends its keys to the child as well. */
static BOOL WINAPI leave_to_child(DWORD event) {
    return event == CTRL_C_EVENT || event == CTRL_BREAK_EVENT;
}

int process_run(char *const *argv, const char *folder, struct ending *ending) {
    struct output line = {0};
    for (; *argv; argv++) {
        put_argument(&line, *argv);
    }
    char *text = needed(lcg_output_take(&line));
    wchar_t *command = needed(lcg_widen(text)), *place = folder ? needed(lcg_widen(folder)) : NULL;
    STARTUPINFOW start = {.cb = sizeof start,
                          .dwFlags = STARTF_USESTDHANDLES,
                          .hStdInput = GetStdHandle(STD_INPUT_HANDLE),
                          .hStdOutput = GetStdHandle(STD_OUTPUT_HANDLE),
                          .hStdError = GetStdHandle(STD_ERROR_HANDLE)};
    PROCESS_INFORMATION child;
    SetConsoleCtrlHandler(leave_to_child, TRUE);
    process_end();
    int error = CreateProcessW(NULL, command, NULL, NULL, TRUE, 0, NULL, place, &start, &child)
                    ? 0
                    : lcg_last_error();
    if (!error) {
        DWORD status = STATUS_BAD_INPUT;
        WaitForSingleObject(child.hProcess, INFINITE);
        GetExitCodeProcess(child.hProcess, &status);
        *ending = (struct ending){.status = (int)status};
        CloseHandle(child.hThread);
        CloseHandle(child.hProcess);
    }
    SetConsoleOutputCP(CP_UTF8);
    free(place);
    free(command);
    free(text);
    return error;
}

bool process_open_page(const char *path) {
    enum { LAST_FAILURE = 32 };
    wchar_t *wide = needed(lcg_widen_path(path));
    bool opened = (intptr_t)ShellExecuteW(NULL, NULL, wide, NULL, NULL, SW_SHOW) > LAST_FAILURE;
    free(wide);
    return opened;
}

/* For cmd and PowerShell alike. No file's name holds a quotation mark. */
void process_put_shell_word(struct output *out, const char *word) {
    const char *quote = word[strspn(word, PLAIN_IN_SHELL "\\")] ? "\"" : "";
    lcg_printf(out, "%s%s", quote, word[0] == '-' ? "./" : "");
    lcg_put_escaped(out, word);
    lcg_put(out, quote);
}

const char *process_signal_name(int signal) {
    (void)signal;
    return "unknown";
}

int process_end_as(struct ending ending) {
    return ending.status;
}

char *process_make_private_folder(void) {
    char *folder = NULL;
    wchar_t wide_place[MAX_PATH + 2] = L"";
    GetTempPathW(COUNT_OF(wide_place), wide_place);
    char *place = needed(lcg_narrow(wide_place));
    int error = EEXIST;
    for (unsigned serial = 0; error == EEXIST; serial++) {
        char own[64];
        snprintf(own, sizeof own, "lua-callgrind.%ld-%u", lcg_process_id(), serial);
        free(folder);
        folder = needed(lcg_path_join(place, own));
        wchar_t *wide = needed(lcg_widen_path(folder));
        error = CreateDirectoryW(wide, NULL) ? 0 : lcg_last_error();
        free(wide);
    }
    free(place);
    if (error) {
        cli_die("cannot make a temporary folder: set TMP to a folder that can be written");
    }
    return folder;
}

void process_remove_folder(const char *path) {
    wchar_t *wide = lcg_widen_path(path);
    if (wide) {
        RemoveDirectoryW(wide);
    }
    free(wide);
}

/* A symbolic link needs a privilege. */
bool process_link(const char *target, const char *name) {
    wchar_t *from = needed(lcg_widen_path(target)), *to = needed(lcg_widen_path(name));
    bool ok = CopyFileW(from, to, TRUE);
    free(from);
    free(to);
    return ok;
}

struct file_stamp process_stamp(const char *path) {
    enum file_kind kind;
    FILE *file;
    if (lcg_file_kind(path, &kind) != 0 || kind != FILE_REGULAR ||
        lcg_open_to_read(path, &file) != 0) {
        return (struct file_stamp){0};
    }
    struct file_stamp stamp = process_stream_stamp(file);
    fclose(file);
    return stamp;
}

struct file_stamp process_stream_stamp(FILE *stream) {
    HANDLE file = (HANDLE)_get_osfhandle(_fileno(stream));
    BY_HANDLE_FILE_INFORMATION status = {0};
    if (GetFileType(file) != FILE_TYPE_DISK) {
        return (struct file_stamp){0};
    }
    GetFileInformationByHandle(file, &status);
    FILETIME changed = status.ftLastWriteTime;
    return (struct file_stamp){status.dwVolumeSerialNumber,
                               MAX((uint64_t)status.nFileIndexHigh << 32 | status.nFileIndexLow, 1),
                               (uint64_t)changed.dwHighDateTime << 32 | changed.dwLowDateTime,
                               (uint64_t)status.nFileSizeHigh << 32 | status.nFileSizeLow};
}

#endif
