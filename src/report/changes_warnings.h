/* Why two profiles may not compare well. */
#ifndef LCG_REPORT_CHANGES_WARNINGS_H
#define LCG_REPORT_CHANGES_WARNINGS_H

#include "base/json.h"
#include "model/diff.h"

/* What a report says about unequal numbers of recordings: NULL if it compares averages. */
static inline const char *lcg_recordings_advice(const struct diff *diff) {
    return diff->per_recording ? NULL : "--per-recording compares averages";
}

typedef void warning_taker(void *context, const char *text);

/* Unequal numbers of recordings get a warning only with `advice`. False when memory runs out. */
bool lcg_give_warnings(const struct diff *diff, const char *advice, warning_taker *take,
                       void *context);

/* The same as the member `warnings` of an object that is open. */
void lcg_json_warnings(struct json *json, const struct diff *diff, const char *advice);

#endif
