/* Lays out a report as aligned text or as Markdown. Whatever a name holds, it stays text. */
#ifndef LCG_REPORT_SHEET_H
#define LCG_REPORT_SHEET_H

#include "base/array.h"
#include "base/output.h"
#include "report/figures.h"

enum notation { NOTATION_TEXT, NOTATION_MARKDOWN, NOTATION_JSON };

struct style {
    enum notation notation;
    bool colour;
};

enum tone { TONE_PLAIN, TONE_STRONG, TONE_FAINT, TONE_WORSE, TONE_BETTER };

/* Writes any text, escaped for the notation. */
void lcg_put_styled(struct output *out, struct style style, enum tone tone, const char *text);

/* A heading, after an empty line. */
void lcg_put_heading(struct output *out, struct style style, const char *format, ...)
    PRINTF_LIKE(3, 4);

/* One line of prose; in Markdown an item of a list. */
void lcg_put_remark(struct output *out, struct style style, enum tone tone, const char *format, ...)
    PRINTF_LIKE(4, 5);

enum { MAX_COLUMNS = 14 };

struct cell {
    size_t start; /* in the sheet's text */
    uint32_t width;
    enum tone tone;
};

/* A table. Set `style` and zero the rest; add the columns, then the cells row by row. */
struct sheet {
    struct style style;
    uint32_t column_count;
    bool to_the_right[MAX_COLUMNS];
    ARRAY(struct cell) cells;
    struct output text;
};

enum alignment { ALIGN_LEFT, ALIGN_RIGHT };

void lcg_sheet_column(struct sheet *sheet, enum alignment alignment, const char *title);
void lcg_sheet_cell(struct sheet *sheet, enum tone tone, const char *format, ...) PRINTF_LIKE(3, 4);

/* Writes the table and frees it. */
void lcg_sheet_finish(struct sheet *sheet, struct output *out);

#endif
