/* Reads a source file, and notes where its lines begin. */
#include "source/source.h"

#include <errno.h>
#include <stdlib.h>

#include "base/text.h"
#include "os/file.h"

static bool is_line_break(char character) {
    return character == '\n' || character == '\r';
}

int lcg_source_from_text(struct source *source, const char *text, size_t length) {
    *source = (struct source){0};
    if (length > MAX_SOURCE_SIZE || text[0] == '\033') {
        return text[0] == '\033' ? ENOEXEC : EFBIG;
    }
    char *copy = source->text = lcg_copy(text, length);
    source->size = length;
    size_t at = lcg_starts_with(text, "\xef\xbb\xbf") ? 3 : 0;
    while (at < length) {
        if (!copy || !ARRAY_PUSH(source->lines, (uint32_t)at)) {
            lcg_source_free(source);
            return ENOMEM;
        }
        for (; at < length && !is_line_break(copy[at]); at++) {
        }
        bool pair = at + 1 < length && is_line_break(copy[at + 1]) && copy[at + 1] != copy[at];
        copy[at] = '\0';
        at += pair ? 2 : 1;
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
