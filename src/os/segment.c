/* Makes and finds segments, and reads what /proc says of another process. */
#include "os/segment.h"

#include <errno.h>

#ifdef __linux__

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/shm.h>

static void *attach(int id, int flags) {
    void *address = shmat(id, NULL, flags);
    return (intptr_t)address == -1 ? NULL : address;
}

/* Linux still lets a segment be attached once it is marked for removal. */
void *lcg_segment_make(size_t size, int *id) {
    *id = shmget(IPC_PRIVATE, size, 0600);
    void *address = *id < 0 ? NULL : attach(*id, 0);
    if (*id >= 0) {
        shmctl(*id, IPC_RMID, NULL);
    }
    return address;
}

static bool has_size(int id, size_t size) {
    struct shmid_ds status;
    if (shmctl(id, IPC_STAT, &status) != 0) {
        return false;
    }
    errno = EPROTO;
    return status.shm_segsz == size;
}

void *lcg_segment_attach(int id, size_t size, bool is_writable) {
    return has_size(id, size) ? attach(id, is_writable ? 0 : SHM_RDONLY) : NULL;
}

void lcg_segment_detach(const void *address) {
    shmdt(address);
}

unsigned lcg_segment_users(int id) {
    struct shmid_ds status;
    return shmctl(id, IPC_STAT, &status) == 0 ? (unsigned)status.shm_nattch : 0;
}

static FILE *open_entry(long process, const char *name) {
    char path[64];
    snprintf(path, sizeof path, "/proc/%ld/%s", process, name);
    FILE *file = fopen(path, "re");
    errno = !file && errno == ENOENT ? ESRCH : errno;
    return file;
}

/* A segment's line has its id as the inode, which is the fifth field. */
int lcg_segment_of_process(long process, size_t size) {
    FILE *maps = open_entry(process, "maps");
    if (!maps) {
        return -1;
    }
    int found = -1, error = ENOENT, inode_at;
    for (char line[256]; found < 0 && fgets(line, sizeof line, maps);) {
        inode_at = 0;
        if (strstr(line, " /SYSV") && sscanf(line, "%*s %*s %*s %*s %n", &inode_at) == 0 &&
            inode_at) {
            int id = (int)strtol(line + inode_at, NULL, 10);
            found = has_size(id, size) ? id : -1;
            error = errno == EACCES ? EACCES : error;
        }
    }
    fclose(maps);
    errno = error;
    return found;
}

/* The state's letter follows the name, which is in brackets. */
bool lcg_process_lives(long process) {
    char text[64] = "";
    FILE *file = open_entry(process, "stat");
    if (!file) {
        return errno != ESRCH;
    }
    const char *name_end = fgets(text, sizeof text, file) ? strrchr(text, ')') : NULL;
    fclose(file);
    return name_end && name_end[1] && name_end[2] != 'Z';
}

#else

void *lcg_segment_make(size_t size, int *id) {
    *id = -1;
    return lcg_segment_attach(*id, size, true);
}

void *lcg_segment_attach(int id, size_t size, bool is_writable) {
    (void)id;
    (void)size;
    (void)is_writable;
    errno = ENOSYS;
    return NULL;
}

void lcg_segment_detach(const void *address) {
    (void)address;
}

unsigned lcg_segment_users(int id) {
    (void)id;
    return 0;
}

int lcg_segment_of_process(long process, size_t size) {
    (void)process;
    (void)size;
    errno = ENOSYS;
    return -1;
}

bool lcg_process_lives(long process) {
    (void)process;
    return true;
}

#endif
