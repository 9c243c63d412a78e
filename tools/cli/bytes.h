/* The bytes of a file or of stdin, as UTF-8, whether or not it is gzipped or UTF-16. */
#ifndef LCG_CLI_BYTES_H
#define LCG_CLI_BYTES_H

#include "format/lines.h"

struct bytes;

/* NULL on failure, with errno set. The descriptor stays the caller's. */
struct bytes *cli_bytes_open(int descriptor);
void cli_bytes_close(struct bytes *bytes);

/* A byte_source, whose context is a struct bytes. */
ptrdiff_t cli_bytes_read(void *context, char *buffer, size_t size, struct error *error);

/* How much of the file itself has been read. */
uint64_t cli_bytes_consumed(const struct bytes *bytes);

#endif
