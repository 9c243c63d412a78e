/* Starts threads of our own, and tells what Linux knows of those of this process. */
#ifndef LCG_OS_THREADS_H
#define LCG_OS_THREADS_H

#ifndef _WIN32
#include <pthread.h>
#endif

#include "base/common.h"

struct stack_bounds {
    uintptr_t start, end;
};

/* Of the calling thread, or zeroes. */
struct stack_bounds lcg_own_stack(void);

/* Whether the host has several. True also where that is unknown. */
bool lcg_process_has_threads(void);

#ifndef _WIN32
/* It takes none of the host's signals, and is not counted as the host's. Returns an error number.
 */
int lcg_start_own_thread(pthread_t *thread, void *(*run)(void *data), void *data);
#endif

#endif
