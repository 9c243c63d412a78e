/* Numbers as reports spell them. */
#ifndef LCG_REPORT_FIGURES_H
#define LCG_REPORT_FIGURES_H

#include "model/events.h"

struct figure_text {
    char text[48];
};

/* These ignore the locale: "1,234,567", "12.3%" ("-" of nothing), and "1,234.5". */
struct figure_text lcg_format_count(uint64_t count);
struct figure_text lcg_format_share(uint64_t part, uint64_t whole);
struct figure_text lcg_format_ratio(uint64_t dividend, uint64_t divisor);

/* A count and a ratio of an event. A time has three digits and its own unit: "39.9 ms". */
struct figure_text lcg_format_cost(enum unit unit, uint64_t cost);
struct figure_text lcg_format_average(enum unit unit, uint64_t cost, uint64_t divisor);

/* A quotient as JSON spells it: exact if it ends within 18 places, and cut off there if not. */
struct figure_text lcg_format_decimal(bool negative, uint64_t dividend, uint64_t divisor);

#endif
