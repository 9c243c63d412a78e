/* One short table for each event that a user can ask for by name. */
#include "report/brief.h"

#include "report/top.h"

void lcg_report_briefly(struct output *out, const struct profile *profile, bool colour) {
    enum { ROWS = 5 };
    struct top_options top = {.style.colour = colour, .limit = ROWS, .brief = true};
    top.by = profile->mode == MODE_MEMORY ? BY_LINE : BY_FUNCTION;
    for (; top.event < (profile->mode == MODE_TRACE ? profile->event_count : 1); top.event++) {
        lcg_put(out, top.event > 0 ? "\n" : "");
        lcg_report_top(out, profile, &top);
    }
}
