/* The page's data for labels and the timeline. page/profile.js says what each list holds. */
#ifndef LCG_REPORT_PAGE_TIMELINE_H
#define LCG_REPORT_PAGE_TIMELINE_H

#include "base/json.h"
#include "model/profile.h"

/* Writes nothing for a profile that has neither, or that has no stacks. */
void lcg_put_page_timeline(struct json *json, const struct profile *profile);

#endif
