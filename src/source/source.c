/* Reads a source file, and notes where its lines begin. */
#include "source/source.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "base/text.h"
#include "os/file.h"
#include "source/tokens.h"

uint64_t lcg_source_digest(const char *text, size_t length) {
    const char *end = text + length;
    uint64_t digest = UINT64_C(0xcbf29ce484222325); /* FNV-1a */
    for (text = lcg_after_byte_order_mark(text); end > text && strchr("\r\n", end[-1]); end--) {
    }
    while (text < end) {
        size_t line_break = lcg_line_break(text);
        digest = (digest ^ (line_break ? '\n' : (uint8_t)*text)) * UINT64_C(0x100000001b3);
        text += MAX(line_break, 1);
    }
    return MAX(digest, 2);
}

int lcg_source_from_text(struct source *source, const char *text, size_t length) {
    *source = (struct source){0};
    if (length > MAX_SOURCE_SIZE || text[0] == '\033') {
        return text[0] == '\033' ? ENOEXEC : EFBIG;
    }
    char *copy = source->text = lcg_copy(text, length);
    source->size = length;
    source->digest = copy ? lcg_source_digest(copy, length) : 0;
    size_t at = (size_t)(lcg_after_byte_order_mark(text) - text);
    while (at < length) {
        if (!copy || !ARRAY_PUSH(source->lines, (uint32_t)at)) {
            lcg_source_free(source);
            return ENOMEM;
        }
        for (; at < length && !lcg_line_break(copy + at); at++) {
        }
        size_t line_break = lcg_line_break(copy + at);
        copy[at] = '\0';
        at += line_break;
    }
    return 0;
}

int lcg_source_from_file(struct source *source, const char *folder, const char *path) {
    struct output content = {0};
    char *joined = lcg_path_join(folder, path);
    int error = joined ? lcg_read_file(joined, MAX_SOURCE_SIZE, &content) : ENOMEM;
    *source = (struct source){0};
    if (!error) {
        error = lcg_source_from_text(source, lcg_output_text(&content), content.length);
    }
    lcg_output_close(&content);
    free(joined);
    return error;
}

const char *lcg_source_line(const struct source *source, uint32_t line) {
    return line >= 1 && line <= source->lines.count ? source->text + source->lines.items[line - 1]
                                                    : NULL;
}

void lcg_source_free(struct source *source) {
    free(source->text);
    free(source->lines.items);
    *source = (struct source){0};
}
