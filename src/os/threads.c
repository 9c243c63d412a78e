/* Asks the C library and /proc about threads. */
#include "os/threads.h"

#ifdef __linux__

#include <pthread.h>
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
    return stat("/proc/self/task", &folder) != 0 || folder.st_nlink != 3;
}

#else

struct stack_bounds lcg_own_stack(void) {
    return (struct stack_bounds){0};
}

bool lcg_process_has_threads(void) {
    return true;
}

#endif
