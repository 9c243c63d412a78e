/* Compares, decodes and escapes text, whatever the host's locale. */
#include "base/text.h"

#include <stdlib.h>
#include <string.h>

char *lcg_copy(const void *bytes, size_t length) {
    char *copy = malloc(length + 1);
    if (copy) {
        memcpy(copy, bytes, length);
        copy[length] = '\0';
    }
    return copy;
}

char *lcg_copy_text(const char *text) {
    return lcg_copy(text, strlen(text));
}

bool lcg_equal(const char *a, const char *b) {
    return strcmp(a, b) == 0;
}

/* tolower would follow the host's locale. */
static int lower(int character) {
    return character >= 'A' && character <= 'Z' ? character - 'A' + 'a' : character;
}

bool lcg_equal_ignoring_case(const char *a, const char *b) {
    for (; *a && lower(*a) == lower(*b); a++, b++) {
    }
    return *a == *b;
}

bool lcg_starts_with(const char *text, const char *prefix) {
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

bool lcg_ends_with(const char *text, const char *suffix) {
    size_t length = strlen(text), wanted = strlen(suffix);
    return length >= wanted && lcg_equal(text + length - wanted, suffix);
}

bool lcg_is_shorter(const char *a, const char *b) {
    return !b || (strlen(a) != strlen(b) ? strlen(a) < strlen(b) : strcmp(a, b) < 0);
}

const char *lcg_base_name(const char *path) {
    const char *base = path;
    for (; *path; path++) {
        if (*path == '/' || *path == '\\') {
            base = path + 1;
        }
    }
    return base;
}

int lcg_hex_digit(int character) {
    character = lower(character);
    if (character >= '0' && character <= '9') {
        return character - '0';
    }
    return character >= 'a' && character <= 'f' ? character - 'a' + 10 : -1;
}

size_t lcg_utf8_decode(const char *text, uint32_t *code_point) {
    static const uint32_t smallest[] = {0, 0, 0x80, 0x800, 0x10000};
    const unsigned char *bytes = (const unsigned char *)text;
    uint32_t code = bytes[0];
    *code_point = code;
    if (code < 0x80) {
        return 1;
    }
    if (code < 0xc0 || code >= 0xf8) {
        return 0;
    }
    size_t length = 2 + (code >= 0xe0) + (code >= 0xf0);
    code &= 0x7fU >> length;
    for (size_t at = 1; at < length; at++) {
        if ((bytes[at] & 0xc0) != 0x80) {
            return 0;
        }
        code = code << 6 | (bytes[at] & 0x3f);
    }
    if (code < smallest[length] || code > 0x10ffff || (code >= 0xd800 && code <= 0xdfff)) {
        return 0;
    }
    *code_point = code;
    return length;
}

bool lcg_is_control(uint32_t code) {
    return code < 0x20 || (code >= 0x7f && code < 0xa0) || (code >= 0x2028 && code <= 0x202e) ||
           (code >= 0x2066 && code <= 0x2069);
}

/* The byte that an escape at `text` stands for, or 0. */
static int escaped_byte(const char *text) {
    if (text[0] != '\\' || text[1] != 'x' || lcg_hex_digit(text[2]) < 0 ||
        lcg_hex_digit(text[3]) < 0) {
        return 0;
    }
    return lcg_hex_digit(text[2]) * 16 + lcg_hex_digit(text[3]);
}

void lcg_put_escaped_also(struct output *out, const char *text, const char *also) {
    const char *at = text, *unwritten = text;
    while (*at) {
        uint32_t code;
        size_t length = lcg_utf8_decode(at, &code);
        bool outer_space = *at == ' ' && (at == text || !at[1]);
        if (length > 0 && !lcg_is_control(code) && !outer_space && !escaped_byte(at) &&
            !(*also && strchr(also, *at))) {
            at += length;
            continue;
        }
        lcg_put_bytes(out, unwritten, (size_t)(at - unwritten));
        lcg_printf(out, "\\x%02x", (unsigned char)*at);
        unwritten = ++at;
    }
    lcg_put_bytes(out, unwritten, (size_t)(at - unwritten));
}

void lcg_put_escaped(struct output *out, const char *text) {
    lcg_put_escaped_also(out, text, "");
}

void lcg_unescape(char *text) {
    char *to = text;
    while (*text) {
        int byte = escaped_byte(text);
        *to++ = (char)(byte ? byte : *text);
        text += byte ? 4 : 1;
    }
    *to = '\0';
}
