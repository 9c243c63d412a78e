#include "bytes.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <zlib.h>

/* Real profiles shrink 10 to 100 times. A file made to fill the memory shrinks 1,000 times. */
enum { MAX_EXPANSION = 400, ALWAYS_ALLOWED = 16 << 20 };

enum { CHUNK = 64 * 1024 };

struct bytes {
    FILE *file;
    uint64_t consumed, inflated;
    bool begun, gzipped, in_member, sniffed, wide, big_endian;
    z_stream stream; /* its input is `raw`, gzipped or not */
    size_t wide_length;
    unsigned char raw[CHUNK];
    char wide_text[CHUNK];
};

struct bytes *cli_bytes_new(FILE *file) {
    struct bytes *bytes = calloc(1, sizeof *bytes);
    if (bytes) {
        bytes->file = file;
    }
    return bytes;
}

void cli_bytes_free(struct bytes *bytes) {
    if (bytes->gzipped) {
        inflateEnd(&bytes->stream);
    }
    free(bytes);
}

uint64_t cli_bytes_consumed(const struct bytes *bytes) {
    return bytes->consumed;
}

static ptrdiff_t fail(struct error *error, const char *cause) {
    lcg_fail(error, "%s", cause);
    return -1;
}

/* zlib's own gzread cannot tell how much of a pipe it has read. */
static ptrdiff_t inflate_some(struct bytes *bytes, char *buffer, size_t size, struct error *error) {
    z_stream *stream = &bytes->stream;
    stream->next_out = (unsigned char *)buffer;
    stream->avail_out = (unsigned)size;
    int status = inflate(stream, Z_NO_FLUSH);
    bytes->in_member = status != Z_STREAM_END;
    bytes->inflated += size - stream->avail_out;
    if (status == Z_BUF_ERROR) {
        return fail(error, "the file is cut off in the middle of its gzip data");
    }
    if ((status != Z_OK && status != Z_STREAM_END) ||
        (!bytes->in_member && inflateReset(stream) != Z_OK)) {
        return fail(error, "the gzip data is damaged");
    }
    if (bytes->inflated > ALWAYS_ALLOWED + MAX_EXPANSION * (bytes->consumed - stream->avail_in)) {
        return fail(error, "the gzip data expands more than 400 times. If that is right, pipe it "
                           "through zcat");
    }
    return (ptrdiff_t)(size - stream->avail_out);
}

static ptrdiff_t read_unpacked(struct bytes *bytes, char *buffer, size_t size,
                               struct error *error) {
    z_stream *stream = &bytes->stream;
    for (;;) {
        if (stream->avail_in == 0) {
            stream->next_in = bytes->raw;
            stream->avail_in = (unsigned)fread(bytes->raw, 1, CHUNK, bytes->file);
            bytes->consumed += stream->avail_in;
            if (ferror(bytes->file)) {
                return fail(error, strerror(errno));
            }
        }
        if (!bytes->begun && stream->avail_in >= 2 && memcmp(bytes->raw, "\x1f\x8b", 2) == 0 &&
            !(bytes->gzipped = inflateInit2(stream, 16 + MAX_WBITS) == Z_OK)) {
            return fail(error, OUT_OF_MEMORY);
        }
        bytes->begun = true;
        if (!bytes->gzipped || (stream->avail_in == 0 && !bytes->in_member)) {
            size = MIN(size, stream->avail_in);
            memcpy(buffer, stream->next_in, size);
            stream->next_in += size;
            stream->avail_in -= (unsigned)size;
            return (ptrdiff_t)size;
        }
        ptrdiff_t got = inflate_some(bytes, buffer, size, error);
        if (got != 0) {
            return got;
        }
    }
}

static uint32_t unit_at(const struct bytes *bytes, const char *at) {
    return (uint32_t)(unsigned char)at[!bytes->big_endian] << 8 |
           (unsigned char)at[bytes->big_endian];
}

static size_t encode_utf8(uint32_t code, char text[static 4]) {
    static const unsigned char leads[] = {0, 0xc0, 0xe0, 0xf0};
    size_t more = (code >= 0x80) + (code >= 0x800) + (code >= 0x10000);
    for (size_t at = more; at > 0; at--, code >>= 6) {
        text[at] = (char)(0x80 | (code & 0x3f));
    }
    text[0] = (char)(leads[more] | code);
    return more + 1;
}

/* PowerShell writes UTF-16 when output is redirected. */
static ptrdiff_t read_wide(struct bytes *bytes, char *buffer, size_t size, struct error *error) {
    enum { HIGH = 0xd800, LOW = 0xdc00, KIND = 0xfc00 };
    for (;;) {
        char *from = bytes->wide_text, *to = buffer;
        while (bytes->wide_length >= 2) {
            uint32_t code = unit_at(bytes, from);
            size_t taken = (code & KIND) == HIGH ? 4 : 2;
            if (bytes->wide_length < taken) {
                break;
            }
            uint32_t last = unit_at(bytes, from + taken - 2);
            if (((last & KIND) == LOW) != (taken == 4)) {
                return fail(error, "the file is not valid UTF-16");
            }
            char text[4];
            size_t length = encode_utf8(
                taken == 4 ? 0x10000 + ((code - HIGH) << 10) + (last - LOW) : code, text);
            if (length > size - (size_t)(to - buffer)) {
                break;
            }
            memcpy(to, text, length);
            to += length;
            from += taken;
            bytes->wide_length -= taken;
        }
        memmove(bytes->wide_text, from, bytes->wide_length);
        if (to > buffer) {
            return to - buffer;
        }
        ptrdiff_t got = read_unpacked(bytes, bytes->wide_text + bytes->wide_length,
                                      CHUNK - bytes->wide_length, error);
        if (got <= 0) {
            return got == 0 && bytes->wide_length ? fail(error, "the file is cut off") : got;
        }
        bytes->wide_length += (size_t)got;
    }
}

ptrdiff_t cli_bytes_read(void *context, char *buffer, size_t size, struct error *error) {
    struct bytes *bytes = context;
    if (bytes->wide) {
        return read_wide(bytes, buffer, size, error);
    }
    ptrdiff_t got = read_unpacked(bytes, buffer, MIN(size, CHUNK), error);
    bool has_mark = !bytes->sniffed && got >= 2 &&
                    (!memcmp(buffer, "\xff\xfe", 2) || !memcmp(buffer, "\xfe\xff", 2));
    bytes->sniffed = true;
    if (!has_mark) {
        return got;
    }
    bytes->wide = true;
    bytes->big_endian = buffer[0] == '\xfe';
    memcpy(bytes->wide_text, buffer + 2, bytes->wide_length = (size_t)got - 2);
    return read_wide(bytes, buffer, size, error);
}
