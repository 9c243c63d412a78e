/* Asks the C library and /proc about threads. */
#include "os/threads.h"

#ifndef _WIN32

#include <errno.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdlib.h>

/* Those that have begun and not returned, so never more than the system has. */
static atomic_uint own_threads;

struct own_thread {
    void *(*run)(void *data);
    void *data;
};

static void *run_counted(void *data) {
    struct own_thread thread = *(struct own_thread *)data;
    free(data);
    own_threads++;
    void *result = thread.run(thread.data);
    own_threads--;
    return result;
}

static void forget_own_threads(void) {
    own_threads = 0;
}

static void watch_forks(void) {
    pthread_atfork(NULL, NULL, forget_own_threads);
}

int lcg_start_own_thread(pthread_t *thread, void *(*run)(void *data), void *data) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    struct own_thread *start = malloc(sizeof *start);
    if (!start) {
        return ENOMEM;
    }
    *start = (struct own_thread){run, data};
    pthread_once(&once, watch_forks);
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    int failure = pthread_create(thread, NULL, run_counted, start);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    if (failure) {
        free(start);
    }
    return failure;
}

#endif

#ifdef __linux__

#include <sys/stat.h>

/* For the main thread, the C library reads a file that has a line for each mapping. */
struct stack_bounds lcg_own_stack(void) {
    static _Thread_local struct stack_bounds known;
    pthread_attr_t attributes;
    if (!known.end && pthread_getattr_np(pthread_self(), &attributes) == 0) {
        void *start = NULL;
        size_t size = 0;
        pthread_attr_getstack(&attributes, &start, &size);
        pthread_attr_destroy(&attributes);
        known = (struct stack_bounds){(uintptr_t)start, (uintptr_t)start + size};
    }
    return known;
}

/* A folder has two links, and one more for each folder in it. */
bool lcg_process_has_threads(void) {
    struct stat folder;
    return stat("/proc/self/task", &folder) != 0 || folder.st_nlink != 3 + own_threads;
}

#else

struct stack_bounds lcg_own_stack(void) {
    return (struct stack_bounds){0};
}

bool lcg_process_has_threads(void) {
    return true;
}

#endif
