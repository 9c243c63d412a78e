/* Lists a file's costly lines with some context, and the calls under each. */
#include "report/listing.h"

#include "base/text.h"
#include "report/places.h"
#include "report/rows.h"

enum { TAB_WIDTH = 4, SHARE_WIDTH = 6 };

struct listing {
    struct output *out;
    const struct summary *summary;
    const struct source *source;
    struct style style;
    enum unit unit;
    int cost_width, line_width;
    const struct mark *next, *end;
    struct output name, place, text;
};

/* Blanks and backslashes are ordinary in code, so only what lies between them is escaped. */
static void put_code(struct listing *listing, const char *code) {
    size_t column = 0;
    while (*code) {
        size_t length = strcspn(code, " \t\\");
        if (length > 0) {
            lcg_output_rewind(&listing->text);
            lcg_put_bytes(&listing->text, code, length);
            lcg_put_escaped(listing->out, lcg_output_text(&listing->text));
            code += length;
            column += length;
            continue;
        }
        do {
            lcg_put_char(listing->out, *code == '\t' ? ' ' : *code);
        } while (++column % TAB_WIDTH != 0 && *code == '\t');
        code++;
    }
}

static void put_right(struct listing *listing, enum tone tone, int width, const char *text) {
    lcg_printf(listing->out, "%*s", MAX(width - (int)strlen(text), 0), "");
    if (*text) {
        lcg_put_styled(listing->out, listing->style, tone, text);
    }
}

static void put_margin(struct listing *listing, uint64_t cost, const char *line) {
    uint64_t total = listing->summary->total;
    put_right(listing, TONE_STRONG, listing->cost_width,
              cost ? lcg_format_cost(listing->unit, cost).text : "");
    put_right(listing, TONE_FAINT, SHARE_WIDTH + 2, cost ? lcg_format_share(cost, total).text : "");
    put_right(listing, TONE_FAINT, listing->line_width + 2, line);
}

static void put_call(struct listing *listing, const struct mark *mark, size_t indent) {
    const struct summary *summary = listing->summary;
    uint32_t callee = mark->callee;
    struct output *text = &listing->text;
    lcg_output_rewind(text);
    lcg_printf(text, "-> %s (%s):", lcg_spell_function(&listing->name, summary, callee),
               lcg_spell_definition(&listing->place, summary->profile, callee));
    if (summary->profile->counts_calls) {
        lcg_printf(text, " %s call%s,", lcg_format_count(mark->calls).text,
                   mark->calls == 1 ? "" : "s");
    }
    if (callee == mark->function) {
        lcg_put(text, mark->cost ? " recursive," : " recursive");
    }
    if (callee != mark->function || mark->cost) { /* Not every file knows what recursion costs. */
        lcg_printf(text, " %s inclusive (%s)", lcg_format_cost(listing->unit, mark->cost).text,
                   lcg_format_share(mark->cost, summary->total).text);
    }
    put_margin(listing, 0, "");
    lcg_printf(listing->out, "%*s", (int)indent + 2, "");
    lcg_put_styled(listing->out, listing->style, TONE_FAINT, lcg_output_text(text));
    lcg_put_char(listing->out, '\n');
}

static size_t indent_of(const char *code) {
    size_t indent = 0;
    for (; code && (*code == ' ' || *code == '\t'); code++) {
        indent += *code == ' ' ? 1 : TAB_WIDTH - indent % TAB_WIDTH;
    }
    return indent;
}

static void put_line(struct listing *listing, uint32_t line) {
    const char *code = lcg_source_line(listing->source, line);
    while (listing->next < listing->end && listing->next->line < line) {
        listing->next++;
    }
    uint64_t cost = 0;
    if (listing->next < listing->end && listing->next->line == line &&
        listing->next->callee == NONE) {
        cost = listing->next++->cost;
    }
    char number[16];
    snprintf(number, sizeof number, "%u", line);
    put_margin(listing, cost, line ? number : "-");
    if (line == 0) {
        lcg_put(listing->out, "  (no line)");
    } else if (code && *code) {
        lcg_put(listing->out, "  ");
        put_code(listing, code);
    }
    lcg_put_char(listing->out, '\n');
    for (; listing->next < listing->end && listing->next->line == line; listing->next++) {
        put_call(listing, listing->next, indent_of(code));
    }
}

/* Lists those of the lines from `first` to `last` that are new. `done` is the latest listed. */
static void put_lines(struct listing *listing, uint32_t *done, uint32_t first, uint32_t last) {
    if (first <= last && first - 1 > *done && *done < listing->source->lines.count) {
        put_margin(listing, 0, "...");
        lcg_put_char(listing->out, '\n');
    }
    for (uint64_t line = MAX(first, (uint64_t)*done + 1); line <= last; line++) {
        put_line(listing, *done = (uint32_t)line);
    }
}

void lcg_put_listing(struct output *out, const struct summary *summary,
                     const struct annotate_options *options, const struct source *source,
                     const struct mark *marks, uint32_t count) {
    uint32_t length = source->lines.count, context = options->context, done = 0;
    uint32_t last_line = MAX(length, marks[count - 1].line);
    enum unit unit = lcg_summary_unit(summary);
    /* A part of a time may be longer than the whole. */
    int least_width = (int)strlen(unit == UNIT_NANOSECONDS ? "1.23 ms" : "Self");
    struct listing listing = {
        .out = out,
        .summary = summary,
        .source = source,
        .style = {NOTATION_TEXT, options->colour},
        .unit = unit,
        .cost_width = MAX((int)strlen(lcg_format_cost(unit, summary->total).text), least_width),
        .line_width = MAX(snprintf(NULL, 0, "%u", last_line), (int)strlen("Line")),
        .next = marks,
        .end = marks + count,
    };
    lcg_printf(out, "%*s  %*s  %*s\n", listing.cost_width, "Self", SHARE_WIDTH, "%",
               listing.line_width, "Line");
    if (marks[0].line == 0) {
        put_line(&listing, 0);
    }
    if (context == NONE) {
        put_lines(&listing, &done, 1, length);
    }
    for (uint32_t at = 0; at < count; at++) {
        uint32_t line = marks[at].line;
        if (line == 0 || !lcg_reaches(marks[at].cost, summary->total, options->threshold)) {
            continue;
        }
        if (line > length) {
            put_lines(&listing, &done, line, line);
        } else {
            put_lines(&listing, &done, line - MIN(context, line - 1),
                      line + MIN(context, length - line));
        }
    }
    lcg_output_close_scratch(&listing.name, out);
    lcg_output_close_scratch(&listing.place, out);
    lcg_output_close_scratch(&listing.text, out);
}
