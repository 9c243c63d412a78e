/* Collects output in a buffer, and passes it on to the file if there is one. */
#include "base/output.h"

#include <errno.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

enum { FLUSH_SIZE = 1 << 16 };

static void flush(struct output *out) {
    errno = 0;
    if (!out->error && out->length > 0 &&
        (fwrite(out->data, 1, out->length, out->file) != out->length || fflush(out->file) != 0)) {
        out->error = errno ? errno : EIO;
    }
    out->length = 0;
}

/* Makes room for `length` more bytes and a NUL. */
static bool reserve(struct output *out, size_t length) {
    if (out->file && out->length >= FLUSH_SIZE) {
        flush(out);
    }
    if (!out->error && out->capacity - out->length <= length) {
        size_t capacity = MAX(out->length + length + 1, MAX(out->capacity * 2, 128));
        char *data = realloc(out->data, capacity);
        if (!data) {
            lcg_output_fail(out);
            return false;
        }
        out->data = data;
        out->capacity = capacity;
    }
    return !out->error;
}

void lcg_put_bytes(struct output *out, const void *bytes, size_t length) {
    if (length > 0 && reserve(out, length)) {
        memcpy(out->data + out->length, bytes, length);
        out->length += length;
        out->data[out->length] = '\0';
    }
}

void lcg_put(struct output *out, const char *text) {
    lcg_put_bytes(out, text, strlen(text));
}

void lcg_put_char(struct output *out, int byte) {
    char character = (char)byte;
    lcg_put_bytes(out, &character, 1);
}

void lcg_put_number(struct output *out, uint64_t number) {
    char digits[20];
    size_t first = sizeof digits;
    do {
        digits[--first] = (char)('0' + number % 10);
        number /= 10;
    } while (number > 0);
    lcg_put_bytes(out, digits + first, sizeof digits - first);
}

void lcg_vprintf(struct output *out, const char *format, va_list arguments) {
    enum { USUAL_LENGTH = 64 };
    for (size_t needed = USUAL_LENGTH; reserve(out, needed);) {
        size_t room = out->capacity - out->length;
        va_list copy;
        va_copy(copy, arguments);
        int length = vsnprintf(out->data + out->length, room, format, copy);
        va_end(copy);
        needed = (size_t)MAX(length, 0);
        if (needed < room) {
            out->length += needed;
            return;
        }
    }
}

void lcg_printf(struct output *out, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    lcg_vprintf(out, format, arguments);
    va_end(arguments);
}

void lcg_output_fail(struct output *out) {
    if (!out->error) {
        out->error = ENOMEM;
    }
}

const char *lcg_output_text(const struct output *out) {
    return out->length > 0 && !out->error ? out->data : "";
}

char *lcg_output_take(struct output *out) {
    char *text = NULL;
    if (reserve(out, 0)) {
        text = out->data;
        text[out->length] = '\0';
    } else {
        free(out->data);
    }
    *out = (struct output){0};
    return text;
}

void lcg_output_rewind(struct output *out) {
    out->length = 0;
}

int lcg_output_close(struct output *out) {
    if (out->file) {
        flush(out);
    }
    free(out->data);
    *out = (struct output){.error = out->error};
    return out->error;
}

void lcg_put_real(struct output *out, double number) {
    char text[48];
    snprintf(text, sizeof text, "%.15g", number);
    if (strtod(text, NULL) != number) {
        snprintf(text, sizeof text, "%.17g", number);
    }
    size_t whole = strspn(text, "0123456789e+-");
    lcg_put_bytes(out, text, whole);
    lcg_put(out, text[whole] ? "." : "");
    lcg_put(out, text + whole + strcspn(text + whole, "0123456789"));
}

void lcg_output_close_scratch(struct output *scratch, struct output *out) {
    if (lcg_output_close(scratch) != 0) {
        lcg_output_fail(out);
    }
}
