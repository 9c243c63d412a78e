/* What every report begins with: the unit, the total, the mode, the VM and any warnings. */
#ifndef LCG_REPORT_HEADING_H
#define LCG_REPORT_HEADING_H

#include "base/json.h"
#include "model/summary.h"
#include "report/sheet.h"

void lcg_put_profile_heading(struct output *out, struct style style, const struct summary *summary);

/* The same as members of an object that is open. */
void lcg_json_profile_heading(struct json *json, const struct summary *summary);

/* Such as "bytes". Empty for a time, which is spelt with its unit. */
const char *lcg_noun_after_cost(const struct summary *summary);

/* Those of hints.h, and the samples in each state of the VM. */
void lcg_put_hints(struct output *out, struct style style, const struct profile *profile);
void lcg_json_hints(struct json *json, const struct profile *profile);
void lcg_json_states(struct json *json, const uint64_t samples[STATE_COUNT]);

#endif
