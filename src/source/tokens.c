/* Skips one token of Lua at a time. */
#include "source/tokens.h"

#include <string.h>

#include "base/text.h"

bool lcg_is_word_byte(char byte) {
    return byte == '_' || (byte >= '0' && byte <= '9') || (byte & 0x80) ||
           ((byte | 0x20) >= 'a' && (byte | 0x20) <= 'z');
}

const char *lcg_after_long_brackets(const char *text) {
    size_t level = *text == '[' ? strspn(text + 1, "=") : 0;
    if (*text != '[' || text[level + 1] != '[') {
        return NULL;
    }
    for (text += level + 2; *text; text++) {
        if (*text == ']' && strspn(text + 1, "=") == level && text[level + 1] == ']') {
            return text + level + 2;
        }
    }
    return text;
}

const char *lcg_after_byte_order_mark(const char *text) {
    return text + (lcg_starts_with(text, "\xef\xbb\xbf") ? 3 : 0);
}

const char *lcg_code_of_file(const char *text) {
    text = lcg_after_byte_order_mark(text);
    return *text == '#' ? text + strcspn(text, "\n") : text;
}

const char *lcg_after_blanks(const char *text) {
    for (;;) {
        for (; *text == ' ' || (*text >= '\t' && *text <= '\r'); text++) {
        }
        if (text[0] != '-' || text[1] != '-') {
            return text;
        }
        const char *end = lcg_after_long_brackets(text + 2);
        text = end ? end : text + strcspn(text, "\n\r");
    }
}

const char *lcg_after_short_head(const char *text) {
    if (*text == '|') {
        do {
            text = lcg_after_blanks(lcg_after_token(text));
        } while (lcg_is_word_byte(*text) || *text == ',' || *text == '.');
        if (*text != '|') {
            return NULL;
        }
    } else if (!lcg_is_word_byte(*text)) {
        return NULL;
    }
    text = lcg_after_blanks(lcg_after_token(text));
    return text[0] == '-' && text[1] == '>' ? text + 2 : NULL;
}

const char *lcg_after_token(const char *text) {
    const char *end = lcg_after_long_brackets(text);
    if (end) {
        return end;
    }
    end = text + 1;
    if (lcg_is_word_byte(*text)) {
        for (; lcg_is_word_byte(*end); end++) {
        }
    } else if (*text == '"' || *text == '\'') {
        for (; *end && *end != *text; end++) {
            end += end[0] == '\\' && end[1];
        }
        end += *end != '\0';
    } else if ((strchr("=~<>", *text) && *end == '=') || (*text == '.' && *end == '.')) {
        end++;
    }
    return end;
}
