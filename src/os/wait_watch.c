/* A thread that wakes once in each interval, and reads another thread's state from /proc. */
#include "os/wait_watch.h"

#ifdef __linux__

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/hash.h"
#include "os/system.h"
#include "os/threads.h"

struct wait_watch {
    struct wait_listener listener;
    uint64_t interval;
    clockid_t cpu_clock; /* of the watched thread */
    char path[64];       /* of its state */
    int descriptor;
    struct stat file;
    uint64_t slot_start; /* of the first interval that has had no look */
    uint64_t seen_wall, seen_cpu;
    int64_t put_off; /* weight from waits that ended during their look */
    int64_t credit;  /* time off the CPU that no sample stands for yet */

    long process;
    pthread_t thread;
    pthread_mutex_t mutex;
    pthread_cond_t changed;
    bool is_stopping;
};

/* The host may have closed it, and used the number again. */
static bool has_file(const struct wait_watch *watch) {
    struct stat now;
    return fstat(watch->descriptor, &now) == 0 && now.st_ino == watch->file.st_ino &&
           now.st_dev == watch->file.st_dev;
}

static bool open_file(struct wait_watch *watch) {
    watch->descriptor = open(watch->path, O_RDONLY | O_CLOEXEC);
    return watch->descriptor >= 0 && fstat(watch->descriptor, &watch->file) == 0;
}

/* The state's letter follows the thread's name, which is in brackets. */
static bool is_waiting(struct wait_watch *watch) {
    char text[64] = "";
    if ((!has_file(watch) && !open_file(watch)) ||
        pread(watch->descriptor, text, sizeof text - 1, 0) <= 0) {
        return false;
    }
    const char *name_end = strrchr(text, ')');
    return name_end && name_end[1] && (name_end[2] == 'S' || name_end[2] == 'D');
}

/*
 * On a shared core this thread tends to run just when the other waits. So the samples are held near
 * the time that the other has really spent off the CPU.
 */
static void look(struct wait_watch *watch) {
    enum { SLACK_INTERVALS = 16 };
    uint64_t wall = lcg_clock(), cpu = lcg_read_clock(watch->cpu_clock);
    int64_t interval = (int64_t)watch->interval;
    int64_t off_cpu = MAX((int64_t)(wall - watch->seen_wall) - (int64_t)(cpu - watch->seen_cpu), 0);
    int64_t slots = MAX((int64_t)(wall - watch->slot_start) / interval, 0) + 1;
    watch->seen_wall = wall;
    watch->seen_cpu = cpu;
    watch->slot_start += (uint64_t)(slots * interval);
    watch->credit = MIN(watch->credit, SLACK_INTERVALS * interval) + off_cpu;
    int64_t weight = MIN(slots, (watch->credit + interval) / interval);
    if (weight <= 0 || !is_waiting(watch)) {
        return;
    }
    watch->credit -= weight * interval;
    watch->put_off += weight;
    watch->listener.look(watch->listener.data);
    if (lcg_read_clock(watch->cpu_clock) == cpu) {
        watch->listener.count(watch->listener.data, (unsigned)MIN(watch->put_off, INT32_MAX));
        watch->put_off = 0;
    }
}

/* Each look is at a random moment of its interval, so as not to fall in step with the program. */
static void *run(void *data) {
    struct wait_watch *watch = data;
    pthread_mutex_lock(&watch->mutex);
    while (!watch->is_stopping) {
        uint64_t due = MAX(watch->slot_start, watch->seen_wall) +
                       lcg_hash_word(0, watch->seen_wall) % watch->interval;
        struct timespec until = {(time_t)(due / 1000000000), (long)(due % 1000000000)};
        if (pthread_cond_timedwait(&watch->changed, &watch->mutex, &until) == ETIMEDOUT) {
            look(watch);
        }
    }
    pthread_mutex_unlock(&watch->mutex);
    return NULL;
}

/* Returns an error number. */
static int start_thread(struct wait_watch *watch) {
    pthread_condattr_t monotonic;
    pthread_condattr_init(&monotonic);
    pthread_condattr_setclock(&monotonic, CLOCK_MONOTONIC);
    pthread_cond_init(&watch->changed, &monotonic);
    pthread_condattr_destroy(&monotonic);
    pthread_mutex_init(&watch->mutex, NULL);
    return lcg_start_own_thread(&watch->thread, run, watch);
}

static void free_watch(struct wait_watch *watch) {
    if (has_file(watch)) {
        close(watch->descriptor);
    }
    free(watch);
}

struct wait_watch *lcg_wait_watch_start(uint64_t interval, struct wait_listener listener,
                                        struct error *error) {
    struct wait_watch *watch = malloc(sizeof *watch);
    if (!watch) {
        lcg_fail(error, OUT_OF_MEMORY);
        return NULL;
    }
    *watch = (struct wait_watch){listener, interval, .process = lcg_process_id()};
    snprintf(watch->path, sizeof watch->path, "/proc/self/task/%ld/stat", syscall(SYS_gettid));
    pthread_getcpuclockid(pthread_self(), &watch->cpu_clock);
    watch->slot_start = watch->seen_wall = lcg_clock();
    watch->seen_cpu = lcg_thread_cpu_time();
    int failure = open_file(watch) ? start_thread(watch) : errno;
    if (failure) {
        lcg_fail(error, "waiting cannot be watched, which takes a thread and %s: %s", watch->path,
                 strerror(failure));
        free_watch(watch);
        return NULL;
    }
    return watch;
}

void lcg_wait_watch_stop(struct wait_watch *watch) {
    if (!watch) {
        return;
    }
    if (watch->process == lcg_process_id()) { /* A forked child has no such thread. */
        pthread_mutex_lock(&watch->mutex);
        watch->is_stopping = true;
        pthread_cond_signal(&watch->changed);
        pthread_mutex_unlock(&watch->mutex);
        pthread_join(watch->thread, NULL);
        pthread_cond_destroy(&watch->changed);
        pthread_mutex_destroy(&watch->mutex);
    }
    free_watch(watch);
}

#else

struct wait_watch *lcg_wait_watch_start(uint64_t interval, struct wait_listener listener,
                                        struct error *error) {
    (void)interval;
    (void)listener;
    lcg_fail(error, "waiting cannot be watched on this system");
    return NULL;
}

void lcg_wait_watch_stop(struct wait_watch *watch) {
    (void)watch;
}

#endif
