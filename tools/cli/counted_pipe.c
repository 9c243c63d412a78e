/* A thread does the copying, as zlib's reads wait until its buffer is full. */
#include "counted_pipe.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

enum { CHUNK = 64 * 1024 };

#ifdef _WIN32
#define pipe(ends) _pipe(ends, CHUNK, _O_BINARY)
#endif

static void *copy(void *data) {
    struct counted_pipe *counted = data;
    char chunk[CHUNK];
    ssize_t length;
    while ((length = read(counted->source, chunk, sizeof chunk)) > 0) {
        counted->count += (uint64_t)length;
        for (ssize_t at = MAX(length - 4, 0); at < length; at++) {
            counted->last_word = counted->last_word >> 8 | (uint32_t)(uint8_t)chunk[at] << 24;
        }
        if (write(counted->ends[1], chunk, (size_t)length) != length) {
            break;
        }
    }
    counted->error = length == 0 ? 0 : errno;
    close(counted->ends[1]);
    return NULL;
}

bool cli_counted_pipe_open(struct counted_pipe *counted, int source) {
    *counted = (struct counted_pipe){.source = source};
    return pipe(counted->ends) == 0 &&
           (errno = pthread_create(&counted->thread, NULL, copy, counted)) == 0;
}

void cli_counted_pipe_close(struct counted_pipe *counted) {
    for (char unread[CHUNK]; read(counted->ends[0], unread, sizeof unread) > 0;) {
    }
    pthread_join(counted->thread, NULL);
    close(counted->ends[0]);
}
