#include "os/system.h"

#include <dlfcn.h>
#include <time.h>
#include <unistd.h>

uint64_t lcg_clock(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec;
}

long lcg_process_id(void) {
    return (long)getpid();
}

void lcg_pin_module(void) {
    static const char landmark;
    Dl_info module;
    if (dladdr(&landmark, &module) && module.dli_fname &&
        !dlopen(module.dli_fname, RTLD_NOW | RTLD_NOLOAD | RTLD_NODELETE)) {
        dlerror(); /* Linked into the program itself: leave no error for the host to find. */
    }
}
