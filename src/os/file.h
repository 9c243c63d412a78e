/* The file system. Functions that return int give 0 or an errno. Returned text is the caller's. */
#ifndef LCG_OS_FILE_H
#define LCG_OS_FILE_H

#include "base/output.h"

enum file_kind {
    FILE_ABSENT,
    FILE_REGULAR, /* or a link that leads nowhere */
    FILE_FOLDER,
    FILE_STREAM, /* a device, a pipe, or the file behind stdout or stderr */
};

int lcg_file_kind(const char *path, enum file_kind *kind);

/* Enough to tell that a file has been changed or replaced. */
struct file_version {
    uint64_t changed_at; /* as by lcg_time_of_day */
    uint64_t size, number;
};

/* False unless it is a regular file. */
bool lcg_file_version(const char *path, struct file_version *version);

/* NULL when it is gone or memory runs out. */
char *lcg_working_folder(void);

bool lcg_path_is_absolute(const char *path);

/* `path` as seen from `folder`, which may be NULL or empty. NULL when memory runs out. */
char *lcg_path_join(const char *folder, const char *path);

/* Where symbolic links at `path` finally lead, whether or not a file is there. */
char *lcg_follow_links(const char *path);

/* The absolute path of an existing file, with no link, `.` or `..` in it. NULL sets errno. */
char *lcg_real_path(const char *path);

/* False for a link that leads nowhere. */
bool lcg_file_exists(const char *path);

/* As the environment gives it: "" if it does not, and NULL when memory runs out. */
char *lcg_home_folder(void);

/* Reads a regular file of at most `limit` bytes. Never blocks on a pipe or a device. */
int lcg_read_file(const char *path, size_t limit, struct output *content);

/* For bytes, from a file of any kind. */
int lcg_open_to_read(const char *path, FILE **file);

/* Whether an existing file allows writing. */
int lcg_check_writable(const char *path);

/* Makes a stream of what the system has just opened, or gives the cause of its failure. */
#ifdef _WIN32
int lcg_wrap_handle(void *handle, const char *mode, FILE **file);
#else
int lcg_wrap_descriptor(int descriptor, FILE **file);
#endif

int lcg_open_stream(const char *path, FILE **file);

typedef void file_writer(struct output *out, const void *context);

/* Writes and closes. A closed pipe or a size limit is an error here, not a fatal signal. */
int lcg_write_and_close(FILE *file, file_writer *writer, const void *context);

/* Moves a file into place in one step. The first fails with EEXIST if `to` is taken. */
int lcg_move_to_new(const char *from, const char *to);
int lcg_move_over(const char *from, const char *to);

void lcg_remove_file(const char *path);

#endif
