/* Paths and files on POSIX systems. */
#include "os/file.h"

#ifndef _WIN32

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/text.h"

enum { MAX_PATH_LENGTH = 4096, MAX_LINKS = 40 };

/* stdout or stderr if it leads to this file, else NULL. */
static FILE *standard_stream(const struct stat *file) {
    for (int descriptor = STDOUT_FILENO; descriptor <= STDERR_FILENO; descriptor++) {
        struct stat stream;
        if (fstat(descriptor, &stream) == 0 && stream.st_dev == file->st_dev &&
            stream.st_ino == file->st_ino) {
            return descriptor == STDOUT_FILENO ? stdout : stderr;
        }
    }
    return NULL;
}

int lcg_file_kind(const char *path, enum file_kind *kind) {
    struct stat status;
    *kind = FILE_ABSENT;
    if (lstat(path, &status) != 0) {
        return errno == ENOENT ? 0 : errno;
    }
    bool is_link = S_ISLNK(status.st_mode);
    *kind = FILE_REGULAR;
    if (is_link && stat(path, &status) != 0) {
        return 0;
    }
    if (S_ISDIR(status.st_mode)) {
        *kind = FILE_FOLDER;
    } else if (!S_ISREG(status.st_mode) || (is_link && standard_stream(&status))) {
        *kind = FILE_STREAM;
    }
    return 0;
}

bool lcg_file_version(const char *path, struct file_version *version) {
    struct stat status;
    if (stat(path, &status) != 0 || !S_ISREG(status.st_mode)) {
        return false;
    }
    /* Unlike the time of modification, this one cannot be set back by a copy. */
#ifdef __APPLE__
    struct timespec changed = status.st_ctimespec;
#else
    struct timespec changed = status.st_ctim;
#endif
    *version =
        (struct file_version){(uint64_t)changed.tv_sec * 1000000000 + (uint64_t)changed.tv_nsec,
                              (uint64_t)status.st_size, status.st_ino};
    return true;
}

char *lcg_working_folder(void) {
    char folder[MAX_PATH_LENGTH];
    return getcwd(folder, sizeof folder) ? lcg_copy_text(folder) : NULL;
}

bool lcg_path_is_absolute(const char *path) {
    return path[0] == '/';
}

char *lcg_path_join(const char *folder, const char *path) {
    struct output joined = {0};
    if (folder && *folder && !lcg_path_is_absolute(path)) {
        lcg_printf(&joined, "%s%s", folder, *lcg_base_name(folder) ? "/" : "");
    }
    lcg_put(&joined, path);
    return lcg_output_take(&joined);
}

char *lcg_follow_links(const char *path) {
    char *current = lcg_copy_text(path);
    for (int hops = 0; current && hops < MAX_LINKS; hops++) {
        char target[MAX_PATH_LENGTH];
        ssize_t length = readlink(current, target, sizeof target - 1);
        if (length < 0) {
            break;
        }
        target[length] = '\0';
        char *slash = strrchr(current, '/');
        *(slash ? slash + 1 : current) = '\0';
        char *next = lcg_path_join(current, target);
        free(current);
        current = next;
    }
    return current;
}

char *lcg_real_path(const char *path) {
    char real[MAX_PATH_LENGTH];
    return realpath(path, real) ? lcg_copy_text(real) : NULL;
}

bool lcg_file_exists(const char *path) {
    struct stat status;
    return stat(path, &status) == 0;
}

char *lcg_home_folder(void) {
    const char *home = getenv("HOME");
    return lcg_copy_text(home ? home : "");
}

int lcg_read_file(const char *path, size_t limit, struct output *content) {
    struct stat status;
    if (stat(path, &status) != 0) {
        return errno;
    }
    if (!S_ISREG(status.st_mode)) {
        return S_ISDIR(status.st_mode) ? EISDIR : EINVAL;
    }
    int descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (descriptor < 0) {
        return errno;
    }
    int error = (uint64_t)status.st_size > limit ? EFBIG : 0;
    while (!error) {
        char block[4096];
        ssize_t length = read(descriptor, block, sizeof block);
        if (length <= 0) {
            error = length < 0 ? errno : 0;
            break;
        }
        lcg_put_bytes(content, block, (size_t)length);
        error = content->length > limit ? EFBIG : content->error;
    }
    close(descriptor);
    return error;
}

int lcg_open_to_read(const char *path, FILE **file) {
    return (*file = fopen(path, "rb")) ? 0 : errno;
}

int lcg_check_writable(const char *path) {
    return access(path, W_OK) == 0 || errno == ENOENT ? 0 : errno;
}

int lcg_wrap_descriptor(int descriptor, FILE **file) {
    if (descriptor < 0) {
        return errno;
    }
    *file = fdopen(descriptor, "w");
    if (!*file) {
        close(descriptor);
        return ENOMEM;
    }
    return 0;
}

int lcg_open_stream(const char *path, FILE **file) {
    struct stat status;
    FILE *stream = stat(path, &status) == 0 ? standard_stream(&status) : NULL;
    if (stream) {
        /* Sharing the descriptor keeps the profile after what the program has printed. */
        fflush(stream);
        return lcg_wrap_descriptor(fcntl(fileno(stream), F_DUPFD_CLOEXEC, 0), file);
    }
    /* A pipe that nobody reads fails at once instead of hanging the host. */
    int descriptor = open(path, O_WRONLY | O_CLOEXEC | O_NOCTTY | O_NONBLOCK);
    if (descriptor >= 0) {
        fcntl(descriptor, F_SETFL, 0);
    }
    return lcg_wrap_descriptor(descriptor, file);
}

static void discard_if_pending(int number) {
    sigset_t signals;
    if (sigpending(&signals) == 0 && sigismember(&signals, number)) {
        sigemptyset(&signals);
        sigaddset(&signals, number);
        sigwait(&signals, &number);
    }
}

int lcg_write_and_close(FILE *file, file_writer *writer, const void *context) {
    sigset_t fatal, before;
    sigemptyset(&fatal);
    sigaddset(&fatal, SIGPIPE);
    sigaddset(&fatal, SIGXFSZ);
    pthread_sigmask(SIG_BLOCK, &fatal, &before);

    struct output out = {.file = file};
    writer(&out, context);
    int error = lcg_output_close(&out);
    if (fclose(file) != 0 && !error) {
        error = errno;
    }

    if (error == EPIPE || error == EFBIG) {
        discard_if_pending(error == EPIPE ? SIGPIPE : SIGXFSZ);
    }
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    return error;
}

int lcg_move_to_new(const char *from, const char *to) {
    if (link(from, to) == 0) {
        unlink(from);
        return 0;
    }
    if (errno == EEXIST) {
        return EEXIST;
    }
    /* Without hard links, an empty file claims the name for the moment before the move. */
    int descriptor = open(to, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    if (descriptor < 0) {
        return errno;
    }
    close(descriptor);
    int error = lcg_move_over(from, to);
    if (error) {
        unlink(to);
    }
    return error;
}

int lcg_move_over(const char *from, const char *to) {
    return rename(from, to) == 0 ? 0 : errno;
}

void lcg_remove_file(const char *path) {
    unlink(path);
}

#endif
