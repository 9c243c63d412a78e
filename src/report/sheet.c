/* Collects cells, and writes them as a table with aligned columns or in Markdown. */
#include "report/sheet.h"

#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#include "base/text.h"

/* A longer cell pushes its own row aside instead of widening every row. */
enum { MAX_PADDED_WIDTH = 60 };

static const char *const colours[] = {
    [TONE_STRONG] = "\033[1m",
    [TONE_FAINT] = "\033[2m",
    [TONE_WORSE] = "\033[31m",
    [TONE_BETTER] = "\033[36m",
};

/* Character references are safe in any place, where a backslash is not: mentions, links, tables. */
static void put_markdown(struct output *out, const char *text) {
    for (const char *at = text; *at; at++) {
        bool links = (*at == ':' && at[1] == '/') ||
                     (*at == '.' && at - text >= 3 && !strncmp(at - 3, "www", 3));
        if (links || strchr("\\`*_[]<>|&~#@$!", *at)) {
            lcg_printf(out, "&#%d;", *at);
        } else {
            lcg_put_char(out, *at);
        }
    }
}

/* Spaces at the ends are layout here, so only what lies between them is escaped. */
static void put_safely(struct output *out, enum notation notation, const char *text) {
    struct output escaped = {0};
    size_t first = strspn(text, " "), end = strlen(text);
    for (; end > first && text[end - 1] == ' '; end--) {
    }
    char *middle = lcg_copy(text + first, end - first);
    lcg_put_bytes(&escaped, text, first);
    lcg_put_escaped(&escaped, middle ? middle : "");
    lcg_put(&escaped, text + end);
    (notation == NOTATION_MARKDOWN ? put_markdown : lcg_put)(out, lcg_output_text(&escaped));
    if (lcg_output_close(&escaped) != 0 || !middle) {
        lcg_output_fail(out);
    }
    free(middle);
}

static void put_tone(struct output *out, struct style style, enum tone tone, bool opening) {
    if (style.colour && style.notation == NOTATION_TEXT && tone != TONE_PLAIN) {
        lcg_put(out, opening ? colours[tone] : "\033[0m");
    }
}

void lcg_put_styled(struct output *out, struct style style, enum tone tone, const char *text) {
    put_tone(out, style, tone, true);
    put_safely(out, style.notation, text);
    put_tone(out, style, tone, false);
}

PRINTF_LIKE(4, 0)
static void put_formatted(struct output *out, struct style style, enum tone tone,
                          const char *format, va_list arguments) {
    struct output text = {0};
    lcg_vprintf(&text, format, arguments);
    lcg_put_styled(out, style, tone, lcg_output_text(&text));
    lcg_output_close_scratch(&text, out);
}

void lcg_put_heading(struct output *out, struct style style, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    lcg_put(out, style.notation == NOTATION_MARKDOWN ? "\n### " : "\n");
    put_formatted(out, style, TONE_STRONG, format, arguments);
    lcg_put_char(out, '\n');
    va_end(arguments);
}

void lcg_put_remark(struct output *out, struct style style, enum tone tone, const char *format,
                    ...) {
    va_list arguments;
    va_start(arguments, format);
    lcg_put(out, style.notation == NOTATION_MARKDOWN ? "- " : "");
    put_formatted(out, style, tone, format, arguments);
    lcg_put_char(out, '\n');
    va_end(arguments);
}

/* In a terminal's columns: accents take none, and East Asian characters and emoji take two. */
static uint32_t width_of(const char *text) {
    uint32_t width = 0, code;
    while (*text) {
        size_t length = lcg_utf8_decode(text, &code);
        text += MAX(length, 1);
        width += !(code >= 0x300 && code < 0x370);
        width += (code >= 0x2e80 && code < 0xa4d0) || (code >= 0xac00 && code < 0xd7a4) ||
                 (code >= 0xff01 && code < 0xff61) || (code >= 0x1f300 && code < 0x40000);
    }
    return width;
}

void lcg_sheet_cell(struct sheet *sheet, enum tone tone, const char *format, ...) {
    struct cell cell = {.start = sheet->text.length, .tone = tone};
    va_list arguments;
    va_start(arguments, format);
    put_formatted(&sheet->text, sheet->style, TONE_PLAIN, format, arguments);
    va_end(arguments);
    lcg_put_char(&sheet->text, '\0');
    cell.width = sheet->text.error ? 0 : width_of(sheet->text.data + cell.start);
    if (!ARRAY_PUSH(sheet->cells, cell)) {
        lcg_output_fail(&sheet->text);
    }
}

void lcg_sheet_column(struct sheet *sheet, enum alignment alignment, const char *title) {
    if (sheet->column_count < MAX_COLUMNS) {
        sheet->to_the_right[sheet->column_count++] = alignment == ALIGN_RIGHT;
        lcg_sheet_cell(sheet, TONE_STRONG, "%s", title);
    }
}

static void put_markdown_table(const struct sheet *sheet, struct output *out) {
    lcg_put_char(out, '\n');
    for (uint32_t at = 0; at < sheet->cells.count; at++) {
        bool ends_row = (at + 1) % sheet->column_count == 0;
        lcg_printf(out, "| %s %s", sheet->text.data + sheet->cells.items[at].start,
                   ends_row ? "|\n" : "");
        for (uint32_t column = 0; at + 1 == sheet->column_count && column <= at; column++) {
            lcg_printf(out, "|%s%s", sheet->to_the_right[column] ? "---:" : ":---",
                       column == at ? "|\n" : "");
        }
    }
    lcg_put_char(out, '\n');
}

static void put_text_table(const struct sheet *sheet, struct output *out) {
    uint32_t widths[MAX_COLUMNS] = {0};
    for (uint32_t at = 0; at < sheet->cells.count; at++) {
        uint32_t *width = &widths[at % sheet->column_count], own = sheet->cells.items[at].width;
        *width = own > MAX_PADDED_WIDTH ? *width : MAX(*width, own);
    }
    uint32_t spaces = 0; /* owed, so that no line ends in them */
    for (uint32_t at = 0; at < sheet->cells.count; at++) {
        const struct cell *cell = &sheet->cells.items[at];
        uint32_t column = at % sheet->column_count;
        uint32_t padding = widths[column] - MIN(cell->width, widths[column]);
        spaces += sheet->to_the_right[column] ? padding : 0;
        if (sheet->text.data[cell->start]) {
            lcg_printf(out, "%*s", (int)spaces, "");
            put_tone(out, sheet->style, cell->tone, true);
            lcg_put(out, sheet->text.data + cell->start);
            put_tone(out, sheet->style, cell->tone, false);
            spaces = 0;
        }
        spaces += (sheet->to_the_right[column] ? 0 : padding) + 2;
        if (column + 1 == sheet->column_count) {
            lcg_put_char(out, '\n');
            spaces = 0;
        }
    }
}

void lcg_sheet_finish(struct sheet *sheet, struct output *out) {
    if (sheet->text.error) {
        lcg_output_fail(out);
    } else if (sheet->column_count > 0) {
        (sheet->style.notation == NOTATION_MARKDOWN ? put_markdown_table : put_text_table)(sheet,
                                                                                           out);
    }
    lcg_output_close(&sheet->text);
    free(sheet->cells.items);
    *sheet = (struct sheet){.style = sheet->style};
}
