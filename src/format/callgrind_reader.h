/* What the readers of a callgrind file's header and body share. */
#ifndef LCG_FORMAT_CALLGRIND_READER_H
#define LCG_FORMAT_CALLGRIND_READER_H

#include "format/callgrind.h"
#include "format/notes.h"
#include "format/numbers.h"

enum { MAX_POSITIONS = 3 };

/* From an `event:` line, which may come before or after `events:`. */
struct event_details {
    uint32_t name, description, formula;
};

/* An event that is a weighted sum of the columns. */
struct derived_event {
    uint32_t event;
    uint64_t factors[MAX_EVENTS]; /* by event */
};

/* A file has one or more parts, each with a header of its own. */
struct file_part {
    bool in_body, has_totals, has_summary, has_stacks;
    enum sample_clock clock;
    uint32_t column_count;
    uint32_t names[MAX_EVENTS], events[MAX_EVENTS]; /* by column */
    uint64_t sums_before[MAX_EVENTS];               /* by event */
    uint64_t claimed[MAX_EVENTS];                   /* by column, from `totals:` */
};

enum ending { ENDS_ANYHOW, ENDS_WITH_TOTALS, ENDS_WITH_SUMMARY };

struct callgrind_reader {
    struct lines *lines;
    struct profile *profile;
    bool ours; /* names are escaped, and `#lcg` lines count */
    bool some_part_lacks_stacks;
    enum ending ending;
    struct file_part part;
    uint32_t position_count, line_position; /* the second is NONE if lines are not given */
    uint32_t detail_count, derived_count;
    struct event_details details[2 * MAX_EVENTS];
    struct derived_event derived[MAX_EVENTS];
};

/* All of these return false after rejecting the line. */
bool lcg_read_header_line(struct callgrind_reader *reader, const char *key, char *value);

/* Settles the part's events. */
bool lcg_begin_body(struct callgrind_reader *reader);

/* Checks that the part is whole. */
bool lcg_end_part(struct callgrind_reader *reader);

uint32_t lcg_read_text(struct callgrind_reader *reader, char *text);

#endif
