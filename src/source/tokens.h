/* Where Lua's tokens end. A string or comment that is left open ends with the text. */
#ifndef LCG_SOURCE_TOKENS_H
#define LCG_SOURCE_TOKENS_H

#include "base/common.h"

bool lcg_is_word_byte(char byte);

/* What follows a string or comment in long brackets at `text`, or NULL if none opens there. */
const char *lcg_after_long_brackets(const char *text);

/* A fraction, `...`, `::`, `//` and a shift each count as several tokens here. */
const char *lcg_after_token(const char *text);

#endif
