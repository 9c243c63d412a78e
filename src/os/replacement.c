/* Makes a file with another's owner and permissions, or overwrites one, on POSIX systems. */
#include "os/replacement.h"

#ifndef _WIN32

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>
#ifdef __linux__
#include <sys/xattr.h>
#endif

#include "base/text.h"
#include "os/file.h"

/* A mode alone may let in more than the model's list did, as may a list from the folder. */
static bool copy_access_list(int descriptor, const char *model) {
#ifdef __linux__
    static const char key[] = "system.posix_acl_access";
    char list[1024];
    ssize_t length = getxattr(model, key, list, sizeof list);
    if (length > 0) {
        return fsetxattr(descriptor, key, list, (size_t)length, 0) == 0;
    }
    bool is_too_long = length < 0 && errno == ERANGE;
    fremovexattr(descriptor, key);
    return !is_too_long;
#else
    (void)descriptor;
    (void)model;
    return true;
#endif
}

/* FAT refuses these changes, and needs none of them. */
static bool copy_access(int descriptor, const char *model, const struct stat *wanted) {
    struct stat own;
    return fstat(descriptor, &own) == 0 &&
           ((own.st_uid == wanted->st_uid && own.st_gid == wanted->st_gid) ||
            fchown(descriptor, wanted->st_uid, wanted->st_gid) == 0) &&
           copy_access_list(descriptor, model) &&
           (fchmod(descriptor, wanted->st_mode & 0777) == 0 || own.st_mode == wanted->st_mode);
}

/* Returns a descriptor, or -1 with errno set. */
static int create(const char *path, int flags, const char *model) {
    struct stat wanted;
    bool has_model = model && stat(model, &wanted) == 0;
    int descriptor = open(path, flags | O_WRONLY | O_CLOEXEC, has_model ? 0600 : 0666);
    if (descriptor >= 0 && has_model && !copy_access(descriptor, model, &wanted)) {
        close(descriptor);
        if (flags & O_CREAT) {
            unlink(path);
        }
        errno = EPERM;
        return -1;
    }
    return descriptor;
}

int lcg_create_file(const char *path, const char *model, FILE **file) {
    int descriptor = create(path, O_CREAT | O_EXCL, model);
    int error = lcg_wrap_descriptor(descriptor, file);
    if (error && descriptor >= 0) {
        unlink(path);
    }
    return error;
}

struct link {
    char path[32];
};

/* Linking the descriptor itself needs a privilege. */
static struct link link_to(int descriptor) {
    struct link link;
    snprintf(link.path, sizeof link.path, "/proc/self/fd/%d", descriptor);
    return link;
}

int lcg_create_unnamed(const char *neighbour, const char *model, FILE **file) {
    int unnamed = -1;
#ifdef O_TMPFILE
    const char *slash = strrchr(neighbour, '/');
    char *folder =
        slash ? lcg_copy(neighbour, (size_t)(slash + 1 - neighbour)) : lcg_copy_text(".");
    unnamed = folder ? create(folder, O_TMPFILE, model) : -1;
    free(folder);
#else
    (void)neighbour;
    (void)model;
#endif
    struct stat status;
    if (unnamed >= 0 && (stat(link_to(unnamed).path, &status) != 0 ||
                         lcg_wrap_descriptor(fcntl(unnamed, F_DUPFD_CLOEXEC, 0), file) != 0)) {
        close(unnamed);
        return -1;
    }
    return unnamed;
}

int lcg_name_file(int unnamed, const char *path) {
    return linkat(AT_FDCWD, link_to(unnamed).path, AT_FDCWD, path, AT_SYMLINK_FOLLOW) ? errno : 0;
}

void lcg_close_unnamed(int unnamed) {
    close(unnamed);
}

static int write_range(int descriptor, const char *bytes, size_t from, size_t to) {
    while (from < to) {
        ssize_t written = pwrite(descriptor, bytes + from, to - from, (off_t)from);
        if (written <= 0) {
            return written < 0 ? errno : EIO;
        }
        from += (size_t)written;
    }
    return 0;
}

/* What lies beyond the old end goes first: only that needs room, and it can be taken back. */
static int write_over(int descriptor, const char *bytes, size_t length) {
    struct stat old;
    if (fstat(descriptor, &old) != 0) {
        return errno;
    }
    size_t overlap = (size_t)MIN((uint64_t)old.st_size, length);
    off_t end = old.st_size;
    int error = write_range(descriptor, bytes, overlap, length);
    if (!error) {
        error = write_range(descriptor, bytes, 0, overlap);
        end = error ? 0 : (off_t)length; /* a mix of old and new could pass for a profile */
    }
    return ftruncate(descriptor, end) != 0 && !error ? errno : error;
}

int lcg_write_in_place(const char *path, const char *bytes, size_t length) {
    struct rlimit most;
    if (getrlimit(RLIMIT_FSIZE, &most) == 0 && length > most.rlim_cur) {
        return EFBIG;
    }
    /* With O_CREAT, Linux would refuse another user's file in a sticky folder. */
    int descriptor = open(path, O_WRONLY | O_CLOEXEC | O_NONBLOCK);
    if (descriptor < 0) {
        return errno;
    }
    int error = write_over(descriptor, bytes, length);
    return close(descriptor) != 0 && !error ? errno : error;
}

#endif
