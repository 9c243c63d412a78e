/* Why two profiles may not compare well. */
#ifndef LCG_REPORT_CHANGES_WARNINGS_H
#define LCG_REPORT_CHANGES_WARNINGS_H

#include "base/json.h"
#include "model/diff.h"

typedef void warning_taker(void *context, const char *text);

/* False when memory runs out. */
bool lcg_give_warnings(const struct diff *diff, warning_taker *take, void *context);

/* The same as the member `warnings` of an object that is open. */
void lcg_json_warnings(struct json *json, const struct diff *diff);

#endif
