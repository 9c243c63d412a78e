/* Where Lua's tokens end. A string or comment that is left open ends with the text. */
#ifndef LCG_SOURCE_TOKENS_H
#define LCG_SOURCE_TOKENS_H

#include "base/common.h"

bool lcg_is_word_byte(char byte);

const char *lcg_after_byte_order_mark(const char *text);

/* Lua passes over that mark, and over a first line that begins with `#`, but for its line break. */
const char *lcg_code_of_file(const char *text);

/* What follows any spaces, line breaks and comments. */
const char *lcg_after_blanks(const char *text);

/* What follows the head of one of LuaJIT's short functions, `x ->` or `|x, y| ->`; or NULL. */
const char *lcg_after_short_head(const char *text);

/* What follows a string or comment in long brackets at `text`, or NULL if none opens there. */
const char *lcg_after_long_brackets(const char *text);

/* A fraction, `...`, `::`, `//` and a shift each count as several tokens here. */
const char *lcg_after_token(const char *text);

#endif
