/* Reads the costs at the end of a line. Inline, since most of a file's lines have them. */
#ifndef LCG_FORMAT_CALLGRIND_COSTS_H
#define LCG_FORMAT_CALLGRIND_COSTS_H

#include "format/callgrind_reader.h"

static inline bool lcg_derive_costs(struct callgrind_reader *reader, uint64_t *costs) {
    for (uint32_t at = 0; at < reader->derived_count; at++) {
        const struct derived_event *derived = &reader->derived[at];
        uint64_t *sum = &costs[derived->event], term;
        for (uint32_t event = 0; event < derived->event; event++) {
            if (__builtin_mul_overflow(costs[event], derived->factors[event], &term) ||
                __builtin_add_overflow(*sum, term, sum)) {
                return lcg_reject_line(reader->lines, "a derived cost does not fit in 64 bits");
            }
        }
    }
    return true;
}

/* Reads a cost that is taken as 0: Cachegrind's dot, or that of freeing memory in Xdebug 2. */
static inline bool lcg_read_odd_cost(struct callgrind_reader *reader, char **text) {
    const char *word = *text;
    uint64_t unused;
    if (word[0] == '.' && strchr(" \t", word[1])) {
        *text = lcg_skip_spaces(*text + 1);
        return true;
    }
    if (word[0] == '-' && lcg_is_digit(word[1])) {
        if (reader->ending != ENDS_WITH_SUMMARY) {
            return lcg_reject_line(reader->lines,
                                   "a cost is negative, so this is a difference of two profiles, "
                                   "as from cg_diff. Give those two to 'lua-callgrind diff'");
        }
        lcg_profile_warn(reader->profile, WARNING_NEGATIVE_COSTS);
        ++*text;
    }
    return lcg_read_number(reader->lines, text, &unused);
}

ALWAYS_INLINE bool lcg_read_costs(struct callgrind_reader *reader, char *text, uint64_t *costs) {
    memset(costs, 0, reader->profile->event_count * sizeof *costs);
    for (uint32_t column = 0; *text; column++) {
        if (column == reader->part.column_count) {
            return lcg_reject_line(reader->lines, "there are more costs than the %u events",
                                   column);
        }
        uint64_t *cost = &costs[reader->part.events[column]];
        if (!(LIKELY(lcg_is_digit(*text)) ? lcg_read_number(reader->lines, &text, cost)
                                          : lcg_read_odd_cost(reader, &text))) {
            return false;
        }
    }
    return reader->derived_count == 0 || lcg_derive_costs(reader, costs);
}

#endif
