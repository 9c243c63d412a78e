/* Clocks and the process. */
#ifndef LCG_OS_SYSTEM_H
#define LCG_OS_SYSTEM_H

#include <time.h>

#include "base/common.h"

/* Monotonic nanoseconds. */
uint64_t lcg_clock(void);

/* Nanoseconds since 1970. */
uint64_t lcg_time_of_day(void);

/* Nanoseconds. */
uint64_t lcg_thread_cpu_time(void);

#ifndef _WIN32
/* Nanoseconds, or 0 if there is no such clock. */
uint64_t lcg_read_clock(clockid_t clock);
#endif

void lcg_sleep(unsigned milliseconds);

long lcg_process_id(void);
long lcg_user_id(void); /* 0 where users have no numbers */
uintptr_t lcg_thread_id(void);

/* Keeps this code mapped when Lua unloads the module, since hooks and handlers may outlive that. */
void lcg_pin_module(void);

#endif
