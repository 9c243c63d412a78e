/*
 * Passes a pipe on to another one, and counts its bytes. zlib can tell how much it has read only of
 * a file that it can seek in, and the guard against gzip bombs needs that figure for any input.
 */
#ifndef LCG_CLI_COUNTED_PIPE_H
#define LCG_CLI_COUNTED_PIPE_H

#include <pthread.h>
#include <stdatomic.h>

#include "base/common.h"

struct counted_pipe {
    int source, ends[2];
    pthread_t thread;
    _Atomic(uint64_t) count;
    _Atomic(uint32_t) last_word; /* the last four bytes so far, as a little-endian number */
    atomic_int error;            /* the errno of a failed read of the source */
};

/* Starts copying. Read from `ends[0]`. False on failure, with errno set. */
bool cli_counted_pipe_open(struct counted_pipe *counted, int source);

/* Waits for the source to end, and drops whatever has not been read. */
void cli_counted_pipe_close(struct counted_pipe *counted);

#endif
