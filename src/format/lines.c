/* Reads a stream in large blocks, and cuts lines out of them in place. */
#include "format/lines.h"

#include <stdlib.h>
#include <string.h>

enum { READ_SIZE = 256 * 1024 };

/* Appends more bytes to the unfinished line, and a NUL that stops any search. */
static bool refill(struct lines *lines) {
    size_t kept = lines->end - lines->start;
    if (kept > MAX_LINE_LENGTH) {
        return lcg_reject_line(lines, "the line is longer than 16 MB");
    }
    if (!lines->buffer || lines->capacity < kept + READ_SIZE + 1) {
        char *buffer = realloc(lines->buffer, 2 * kept + READ_SIZE + 1);
        if (!buffer) {
            return lcg_reject_line(lines, OUT_OF_MEMORY);
        }
        lines->buffer = buffer;
        lines->capacity = 2 * kept + READ_SIZE + 1;
    }
    memmove(lines->buffer, lines->buffer + lines->start, kept);
    ptrdiff_t got = lines->read(lines->context, lines->buffer + kept, READ_SIZE, &lines->error);
    lines->failed = got < 0;
    lines->at_end = got <= 0;
    lines->start = 0;
    lines->end = kept + (size_t)MAX(got, 0);
    lines->buffer[lines->end] = '\0';
    return !lines->failed;
}

/* The length of the line at `start`, once its end is in the buffer. */
static bool find_end(struct lines *lines, size_t *length) {
    for (*length = 0; lines->buffer || refill(lines);) {
        const char *line = lines->buffer + lines->start, *at = line + *length;
        for (; (unsigned char)*at > '\r' || (*at && *at != '\n' && *at != '\r'); at++) {
        }
        *length = (size_t)(at - line);
        if (lines->start + *length < lines->end) {
            return *at ||
                   lcg_reject_line(
                       lines,
                       "a zero byte: this is not a text file, and pprof files cannot be read");
        }
        if (lines->at_end || !refill(lines)) {
            break;
        }
    }
    return !lines->failed && *length > 0;
}

char *lcg_next_line(struct lines *lines) {
    char *line = lines->pushed_back;
    for (lines->pushed_back = NULL; !lines->failed && (!line || !*line);) {
        size_t length;
        lines->number++;
        if (!find_end(lines, &length)) {
            lines->number -= !lines->failed;
            return NULL;
        }
        line = lines->buffer + lines->start;
        lines->unterminated = line[length] == '\0';
        lines->start += length + !lines->unterminated;
        lines->number -= length == 0 && lines->after_return && *line == '\n';
        lines->after_return = line[length] == '\r';
        for (; length > 0 && (line[length - 1] == ' ' || line[length - 1] == '\t'); length--) {
        }
        line[length] = '\0';
        line += *line == '\xef' && strncmp(line, "\xef\xbb\xbf", 3) == 0 ? 3 : 0;
        for (; *line == ' ' || *line == '\t'; line++) {
        }
    }
    return lines->failed ? NULL : line;
}

void lcg_lines_free(struct lines *lines) {
    free(lines->buffer);
}
