/* zlib unpacks the file, or passes it through if it is plain, and utf16.c converts it. */
#include "bytes.h"

#include <errno.h>
#include <stdalign.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zlib.h>

#include "counted_pipe.h"
#include "utf16.h"

/* Real profiles shrink 10 to 100 times. A file made to fill the memory shrinks 1,000 times. */
enum { MAX_EXPANSION = 400, ALWAYS_ALLOWED = 16 << 20 };

struct bytes {
    gzFile file;
    int descriptor;
    uint64_t unpacked;
    bool is_pipe, has_begun, is_utf16, is_big_endian;
    struct counted_pipe pipe;
    size_t utf16_length; /* of what has been read, and not yet converted */
    alignas(uint16_t) char utf16[64 * 1024];
};

struct bytes *cli_bytes_open(int descriptor) {
    struct stat status;
    struct bytes *bytes = calloc(1, sizeof *bytes);
    bool ok = bytes && fstat(descriptor, &status) == 0;
    if (ok && (bytes->is_pipe = !S_ISREG(status.st_mode))) {
        ok = cli_counted_pipe_open(&bytes->pipe, descriptor);
        descriptor = bytes->pipe.ends[0];
    }
    if (!ok) {
        free(bytes);
        return NULL;
    }
    bytes->descriptor = descriptor;
    bytes->file = gzdopen(dup(descriptor), "rb");
    return bytes;
}

void cli_bytes_close(struct bytes *bytes) {
    gzclose(bytes->file);
    if (bytes->is_pipe) {
        cli_counted_pipe_close(&bytes->pipe);
    }
    free(bytes);
}

uint64_t cli_bytes_consumed(const struct bytes *bytes) {
    return bytes->is_pipe ? bytes->pipe.count : (uint64_t)gzoffset(bytes->file);
}

static ptrdiff_t fail(struct error *error, const char *cause) {
    lcg_fail(error, "%s", cause);
    return -1;
}

/*
 * zlib ignores whatever follows the last sound member, such as a plain profile that was appended.
 * Gzip data ends with the size of that member, and other data seldom with so small a number.
 */
static bool has_unread_end(struct bytes *bytes) {
    uint8_t word[4] = {0};
    if (bytes->is_pipe) {
        return read(bytes->descriptor, word, 1) > 0 || bytes->pipe.last_word > bytes->unpacked;
    }
    return read(bytes->descriptor, word, 1) > 0 || lseek(bytes->descriptor, -4, SEEK_END) < 0 ||
           read(bytes->descriptor, word, 4) != 4 ||
           (word[0] | word[1] << 8 | word[2] << 16 | (uint32_t)word[3] << 24) > bytes->unpacked;
}

static ptrdiff_t read_unpacked(struct bytes *bytes, char *buffer, size_t size,
                               struct error *error) {
    int length = gzread(bytes->file, buffer, (unsigned)size), status = Z_MEM_ERROR;
    if (length > 0) {
        bytes->unpacked += (uint64_t)length;
        return bytes->unpacked <= ALWAYS_ALLOWED + MAX_EXPANSION * cli_bytes_consumed(bytes)
                   ? length
                   : fail(error, "the gzip data expands more than 400 times. If that is right, "
                                 "pipe it through zcat");
    }
    if (bytes->pipe.error) {
        return fail(error, strerror(bytes->pipe.error));
    }
    gzerror(bytes->file, &status);
    if (status == Z_OK && !gzdirect(bytes->file) && has_unread_end(bytes)) {
        status = Z_DATA_ERROR;
    }
    return status == Z_OK ? 0
                          : fail(error, status == Z_ERRNO       ? strerror(errno)
                                        : status == Z_MEM_ERROR ? OUT_OF_MEMORY
                                        : status == Z_BUF_ERROR
                                            ? "the file is cut off in the middle of its gzip data"
                                            : "the gzip data is damaged");
}

/* A character may straddle two reads, so what is not converted waits for the next. */
static ptrdiff_t read_utf16(struct bytes *bytes, char *buffer, size_t size, struct error *error) {
    for (;;) {
        size_t taken = MIN(bytes->utf16_length, size / 2);
        ptrdiff_t made = cli_from_utf16(buffer, size, bytes->utf16, &taken, bytes->is_big_endian);
        memmove(bytes->utf16, bytes->utf16 + taken, bytes->utf16_length -= taken);
        if (made != 0) {
            return made > 0 ? made : fail(error, "the file is not valid UTF-16");
        }
        ptrdiff_t length = read_unpacked(bytes, bytes->utf16 + bytes->utf16_length,
                                         sizeof bytes->utf16 - bytes->utf16_length, error);
        if (length <= 0) {
            return length == 0 && bytes->utf16_length ? fail(error, "the file is cut off") : length;
        }
        bytes->utf16_length += (size_t)length;
    }
}

ptrdiff_t cli_bytes_read(void *context, char *buffer, size_t size, struct error *error) {
    struct bytes *bytes = context;
    if (bytes->is_utf16) {
        return read_utf16(bytes, buffer, size, error);
    }
    ptrdiff_t length = read_unpacked(bytes, buffer, MIN(size, sizeof bytes->utf16), error);
    /* PowerShell writes UTF-16, with a byte order mark, when output is redirected. */
    bool has_mark = !bytes->has_begun && length >= 2 &&
                    (!memcmp(buffer, "\xff\xfe", 2) || !memcmp(buffer, "\xfe\xff", 2));
    bytes->has_begun = true;
    if (!has_mark) {
        return length;
    }
    bytes->is_utf16 = true;
    bytes->is_big_endian = buffer[0] == '\xfe';
    memcpy(bytes->utf16, buffer + 2, bytes->utf16_length = (size_t)length - 2);
    return read_utf16(bytes, buffer, size, error);
}
