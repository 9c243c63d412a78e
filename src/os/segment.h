/*
 * Memory that processes share, as System V segments on Linux. The kernel lets only their owner and
 * root attach one, a forked child inherits it, and it goes with the last process that has it,
 * however that ends. It takes no descriptor, which a daemon would close.
 */
#ifndef LCG_OS_SEGMENT_H
#define LCG_OS_SEGMENT_H

#include "base/common.h"

/* These return NULL and set errno on failure. A new one holds zeroes. EPROTO means another size. */
void *lcg_segment_make(size_t size, int *id);
void *lcg_segment_attach(int id, size_t size, bool is_writable);

void lcg_segment_detach(const void *address);

/* How many times it is attached, in all processes. */
unsigned lcg_segment_users(int id);

/* The first segment of that size which a process has, and we may attach; or -1 and errno. */
int lcg_segment_of_process(long process, size_t size);

/* False also for a zombie. */
bool lcg_process_lives(long process);

#endif
