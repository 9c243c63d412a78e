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

ALWAYS_INLINE bool lcg_read_costs(struct callgrind_reader *reader, char *text, uint64_t *costs) {
    memset(costs, 0, reader->profile->event_count * sizeof *costs);
    for (uint32_t column = 0; *text; column++) {
        if (column == reader->part.column_count) {
            return lcg_reject_line(reader->lines, "there are more costs than the %u events",
                                   column);
        }
        /* Xdebug 2 gives a function that frees memory a negative cost. */
        bool is_negative = *text == '-' && reader->ending == ENDS_WITH_SUMMARY;
        text += is_negative;
        if (!lcg_read_number(reader->lines, &text, &costs[reader->part.events[column]])) {
            return false;
        }
        if (is_negative) {
            costs[reader->part.events[column]] = 0;
            lcg_profile_warn(reader->profile, WARNING_NEGATIVE_COSTS);
        }
    }
    return reader->derived_count == 0 || lcg_derive_costs(reader, costs);
}

#endif
