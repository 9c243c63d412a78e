/* What a report's heading says of the timeline: its span, and its usual and slowest frames. */
#ifndef LCG_REPORT_TIMELINE_HEADING_H
#define LCG_REPORT_TIMELINE_HEADING_H

#include "base/json.h"
#include "model/profile.h"
#include "report/sheet.h"

/* Both need a timeline. */
void lcg_put_timeline_heading(struct output *out, struct style style,
                              const struct timeline *timeline);
void lcg_json_timeline_heading(struct json *json, const struct timeline *timeline);

#endif
