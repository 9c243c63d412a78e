/* Names are arbitrary bytes. These helpers compare them and make them safe to show. */
#ifndef LCG_BASE_TEXT_H
#define LCG_BASE_TEXT_H

#include "base/output.h"

/* A copy that ends in a NUL, or NULL when memory runs out. */
char *lcg_copy(const void *bytes, size_t length);
char *lcg_copy_text(const char *text);

bool lcg_equal(const char *a, const char *b);
bool lcg_equal_ignoring_case(const char *a, const char *b);
bool lcg_starts_with(const char *text, const char *prefix);
bool lcg_ends_with(const char *text, const char *suffix);

/* By length, and then by bytes. Any text is shorter than NULL. */
bool lcg_is_shorter(const char *a, const char *b);

/* What follows the last slash or backslash. */
const char *lcg_base_name(const char *path);

/* The value of a hexadecimal digit, or -1. */
int lcg_hex_digit(int character);

/* Decodes one UTF-8 character and returns its length, or 0 if the bytes are not valid. */
size_t lcg_utf8_decode(const char *text, uint32_t *code_point);

/* Besides C0 and C1, the characters that break a line or reorder the text around them. */
bool lcg_is_control(uint32_t code);

/* Writes valid UTF-8 with no control character and no space at either end: all else is \xHH. */
void lcg_put_escaped(struct output *out, const char *text);

/* The same, with the bytes of `also` escaped as well. */
void lcg_put_escaped_also(struct output *out, const char *text, const char *also);

/* Undoes the escaping in place. */
void lcg_unescape(char *text);

#endif
