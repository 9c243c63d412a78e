/* Clocks, ids and the pinning of the module on POSIX systems. */
#include "os/system.h"

#ifndef _WIN32

#include <dlfcn.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#include "os/file.h"

uint64_t lcg_read_clock(clockid_t clock) {
    struct timespec now = {0};
    clock_gettime(clock, &now);
    return (uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec;
}

uint64_t lcg_clock(void) {
    return lcg_read_clock(CLOCK_MONOTONIC);
}

uint64_t lcg_time_of_day(void) {
    return lcg_read_clock(CLOCK_REALTIME);
}

uint64_t lcg_thread_cpu_time(void) {
    return lcg_read_clock(CLOCK_THREAD_CPUTIME_ID);
}

void lcg_sleep(unsigned milliseconds) {
    nanosleep(&(struct timespec){milliseconds / 1000, milliseconds % 1000 * 1000000L}, NULL);
}

uintptr_t lcg_thread_id(void) {
    return (uintptr_t)pthread_self();
}

long lcg_process_id(void) {
    return (long)getpid();
}

long lcg_user_id(void) {
    return (long)geteuid();
}

void lcg_pin_module(void) {
    static const char landmark;
    Dl_info module;
    if (dladdr(&landmark, &module) && module.dli_fname &&
        !dlopen(module.dli_fname, RTLD_NOW | RTLD_NOLOAD | RTLD_NODELETE)) {
        dlerror(); /* Linked into the program itself: leave no error for the host to find. */
    }
}

#endif
