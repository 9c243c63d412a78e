/* What Linux tells of the threads of this process. Elsewhere nothing is known. */
#ifndef LCG_OS_THREADS_H
#define LCG_OS_THREADS_H

#include "base/common.h"

struct stack_bounds {
    uintptr_t start, end;
};

/* Of the calling thread, or zeroes. */
struct stack_bounds lcg_own_stack(void);

/* True also where that is unknown. */
bool lcg_process_has_threads(void);

#endif
