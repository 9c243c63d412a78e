/* Reads the numbers of a line of text, quickly and whatever the locale. */
#ifndef LCG_FORMAT_NUMBERS_H
#define LCG_FORMAT_NUMBERS_H

#include <string.h>

#include "base/text.h"
#include "format/lines.h"

ALWAYS_INLINE bool lcg_is_digit(char character) {
    return character >= '0' && character <= '9';
}

ALWAYS_INLINE char *lcg_skip_spaces(char *text) {
    for (; *text == ' ' || *text == '\t'; text++) {
    }
    return text;
}

/* Reads digits, or 0x and hexadecimal ones, and moves past them. False on overflow or no digit. */
ALWAYS_INLINE bool lcg_scan_digits(char **text, uint64_t *value) {
    char *at = *text;
    bool fits = lcg_is_digit(*at);
    uint64_t sum = 0;
    if (at[0] == '0' && at[1] == 'x' && lcg_hex_digit(at[2]) >= 0) {
        int digit;
        for (at += 2; (digit = lcg_hex_digit(*at)) >= 0; at++) {
            fits &= sum >> 60 == 0;
            sum = sum << 4 | (unsigned)digit;
        }
    }
    for (; lcg_is_digit(*at); at++) {
        fits &= !__builtin_mul_overflow(sum, 10, &sum);
        fits &= !__builtin_add_overflow(sum, (unsigned)(*at - '0'), &sum);
    }
    *text = at;
    *value = sum;
    return fits;
}

/* Reads a word that is a number, and the spaces after it. Rejects the line otherwise. */
ALWAYS_INLINE bool lcg_read_number(struct lines *lines, char **text, uint64_t *value) {
    char *word = *text;
    bool fits = lcg_scan_digits(text, value), ends = !**text || **text == ' ' || **text == '\t';
    if (LIKELY(fits && ends)) {
        *text = lcg_skip_spaces(*text);
        return true;
    }
    int length = (int)MIN(strcspn(word, " \t"), 40);
    return !*word ? lcg_reject_line(lines, "a number is missing")
           : ends ? lcg_reject_line(lines, "%.*s does not fit in 64 bits", length, word)
                  : lcg_reject_line(lines, "'%.*s' is not a whole number", length, word);
}

#endif
